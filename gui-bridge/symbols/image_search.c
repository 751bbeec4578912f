#include "gui-bridge/symbols/image_search.h"

#include "gui-bridge/symbols/cache.h"
#include "gui-bridge/symbols/debug_link.h"
#include "protocol/base/text.h"

struct search {
	const struct image_record *image;
	const char *path;
	struct identity identity;
	const struct debug_link *link; // while following one
	struct given_files *given;
	struct warnings *warnings;
	struct image_files *found;
};

void image_files_deinit(struct image_files *files)
{
	vector_for_each(file, &files->list)
		image_file_destroy(*file);
	vector_deinit(&files->list);
}

static bool belongs(const struct search *search, const struct elf_file *file)
{
	// Without a build ID, a debug file has nothing to be known by but the link's checksum.
	if (search->link && search->identity.kind == IDENTITY_CODE_HASH)
		return debug_link_matches(search->link, file);
	struct identity identity;
	if (search->identity.kind == IDENTITY_BUILD_ID)
		identity_find_build_id(file, &identity);
	else
		error_destroy(identity_of_file(file, &identity));
	return identity_matches(&identity, &search->identity);
}

static bool is_known(const struct image_files *found, const struct stat *status)
{
	vector_for_each(file, &found->list)
		if ((*file)->status.st_dev == status->st_dev &&
		    (*file)->status.st_ino == status->st_ino)
			return true;
	return false;
}

/** Takes the file if it belongs. An ELF file that does not sets @p foreign, unless that is NULL. */
static struct error *try_path(struct search *search, const char *path, bool *foreign)
{
	AUTO_DESTROY(image_file) struct image_file *file = NULL;
	AUTO_DESTROY(error) struct error *absent = image_file_create(path, &file);
	if (absent)
		return absent->code == ERROR_NO_MEMORY ? TAKE(absent) : NULL;
	if (is_known(search->found, &file->status))
		return NULL;
	if (!belongs(search, &file->elf)) {
		if (foreign)
			*foreign = true;
		return NULL;
	}
	image_file_close(file);
	if (!vector_append(&search->found->list, file))
		return error_no_memory();
	file = NULL;
	return NULL;
}

static struct error *try_paths(struct search *search, const struct path_list *list)
{
	vector_for_each(path, &list->paths)
		TRY(try_path(search, *path, NULL));
	return NULL;
}

static struct error *refuse(struct search *search, const char *path)
{
	search->found->refused = true;
	const char *difference = search->identity.kind == IDENTITY_BUILD_ID ? "build ID" : "code";
	return warnings_add(search->warnings,
			    error_create(ERROR_FAILED,
					 "%s is not used: its %s differs from that of the sampled "
					 "%s; give the build that ran with --image",
					 path, difference, text_base_name(search->path)));
}

/** A folder may hold several builds of a program, so namesakes matter only if none is right. */
static struct error *refuse_given_namesakes(struct search *search)
{
	AUTO(path_list_deinit) struct path_list namesakes = { 0 };
	TRY(given_files_with_name(search->given, text_base_name(search->path), &namesakes));
	vector_for_each(path, &namesakes.paths) {
		struct stat status;
		if (stat(*path, &status) == 0 && is_known(search->found, &status))
			return NULL;
	}
	return namesakes.paths.count ? refuse(search, namesakes.paths.items[0]) : NULL;
}

/** Best is the very file that ran, in case a tool moved the code while stripping it. */
static int merit_as_code(const struct search *search, const struct image_file *file)
{
	if (!file || !elf_file_has_code(&file->elf))
		return 0;
	if (file->elf.sections_damaged)
		return 1;
	return file->elf.size == search->image->size ? 3 : 2;
}

static void choose_code(struct search *search)
{
	struct image_files *found = search->found;
	vector_for_each(file, &found->list)
		if (merit_as_code(search, *file) > merit_as_code(search, found->code))
			found->code = *file;
}

static bool read_debug_link(struct image_file *file, struct debug_link *out)
{
	AUTO_DESTROY(error) struct error *error = image_file_reopen(file);
	bool found = !error && debug_link_read(&file->elf, out);
	image_file_close(file);
	return found;
}

/** Looks where GDB does, and among the given files. */
static struct error *follow_debug_link(struct search search)
{
	struct debug_link link;
	struct image_file *code = search.found->code;
	if (!code || !read_debug_link(code, &link))
		return NULL;
	search.link = &link;
	int folder_size = (int)(text_base_name(code->path) - code->path);
	AUTO(path_list_deinit) struct path_list list = { 0 };
	TRY(given_files_with_name(search.given, link.name, &list));
	TRY(path_list_add(&list, "%.*s%s", folder_size, code->path, link.name));
	TRY(path_list_add(&list, "%.*s.debug/%s", folder_size, code->path, link.name));
	TRY(path_list_add(&list, SYSTEM_DEBUG_FOLDER "/%.*s%s", folder_size, code->path,
			  link.name));
	return try_paths(&search, &list);
}

static struct error *try_system_debug_folder(struct search *search)
{
	if (search->identity.kind != IDENTITY_BUILD_ID)
		return NULL;
	AUTO_FREE char *path = identity_debug_path(&search->identity, SYSTEM_DEBUG_FOLDER);
	return path ? try_path(search, path, NULL) : error_no_memory();
}

struct error *image_search(const struct image_record *image, struct given_files *given,
			   struct warnings *warnings, struct image_files *out)
{
	struct search search = {
		.image = image,
		.path = (const char *)image->path.data,
		.identity = identity_of_record(image),
		.given = given,
		.warnings = warnings,
		.found = out,
	};
	if (search.identity.kind == IDENTITY_NONE)
		return NULL;

	AUTO(path_list_deinit) struct path_list from_user = { 0 };
	TRY(given_files_scan(given, warnings));
	TRY(given_files_with_identity(given, &search.identity, &from_user));
	TRY(try_paths(&search, &from_user));

	bool path_is_foreign = false;
	if (search.path[0] == '/')
		TRY(try_path(&search, search.path, &path_is_foreign));

	AUTO(path_list_deinit) struct path_list cached = { 0 };
	TRY(cache_find(image, &cached));
	TRY(try_paths(&search, &cached));
	TRY(try_system_debug_folder(&search));

	choose_code(&search);
	TRY(follow_debug_link(search));
	if (from_user.paths.count == 0)
		TRY(refuse_given_namesakes(&search));
	if (path_is_foreign && !out->code && !out->refused)
		TRY(refuse(&search, search.path));
	return NULL;
}
