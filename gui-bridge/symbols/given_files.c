#include "gui-bridge/symbols/given_files.h"

#include "gui-bridge/symbols/image_file.h"
#include "protocol/base/text.h"

void given_files_deinit(struct given_files *given)
{
	path_list_deinit(&given->roots);
	vector_for_each(file, &given->files)
		free(file->path);
	vector_deinit(&given->files);
}

static struct error *add_file(struct given_files *given, const char *path)
{
	AUTO_DESTROY(image_file) struct image_file *file = NULL;
	TRY(image_file_create(path, &file));
	struct given_file entry = { .path = strdup(path) };
	entry.needs_hash = !identity_find_build_id(&file->elf, &entry.identity);
	if (entry.path && vector_append(&given->files, entry))
		return NULL;
	free(entry.path);
	return error_no_memory();
}

/** Links to folders are not followed: they may loop, or lead out of a board's root. */
static struct error *add_folder(struct given_files *given, const char *folder)
{
	AUTO(path_list_deinit) struct path_list found = { 0 };
	TRY(path_list_add_entries(&found, folder));
	for (size_t i = 0; i < found.paths.count; i++) {
		const char *path = found.paths.items[i];
		struct stat status;
		if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
			TRY(path_list_add_entries(&found, path));
			continue;
		}
		AUTO_DESTROY(error) struct error *not_elf = add_file(given, path);
		if (not_elf && not_elf->code == ERROR_NO_MEMORY)
			return TAKE(not_elf);
	}
	return NULL;
}

struct error *given_files_scan(struct given_files *given, struct warnings *warnings)
{
	AUTO(path_list_deinit) struct path_list roots = given->roots;
	given->roots = (struct path_list){ 0 };
	vector_for_each(root, &roots.paths) {
		struct stat status;
		bool is_folder = stat(*root, &status) == 0 && S_ISDIR(status.st_mode);
		struct error *error = is_folder ? add_folder(given, *root) : add_file(given, *root);
		if (error)
			TRY(warnings_add(warnings, error_wrap(error, "%s is not used", *root)));
	}
	return NULL;
}

/** A file that cannot be hashed is left without an identity. */
static void hash_file(struct given_file *entry)
{
	entry->needs_hash = false;
	AUTO_DESTROY(image_file) struct image_file *file = NULL;
	error_destroy(image_file_create(entry->path, &file));
	if (file && file->elf.segments.count) // A build tree is full of object files.
		error_destroy(identity_of_file(&file->elf, &entry->identity));
}

struct error *given_files_with_identity(struct given_files *given, const struct identity *identity,
					struct path_list *out)
{
	vector_for_each(file, &given->files) {
		if (file->needs_hash && identity->kind == IDENTITY_CODE_HASH)
			hash_file(file);
		if (identity_matches(&file->identity, identity))
			TRY(path_list_add(out, "%s", file->path));
	}
	return NULL;
}

struct error *given_files_with_name(const struct given_files *given, const char *base_name,
				    struct path_list *out)
{
	vector_for_each(file, &given->files)
		if (strcmp(text_base_name(file->path), base_name) == 0)
			TRY(path_list_add(out, "%s", file->path));
	return NULL;
}
