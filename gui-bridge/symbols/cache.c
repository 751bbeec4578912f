/*
 *     files/HASH                  a file, under the SHA-256 of its content
 *     index/KIND-IDENTITY/HASH    a symbolic link to it
 *     partial/RANDOM              a file on its way, locked by the process that writes it
 *
 * A file gets its name only once it is whole, and its link after that. Two processes that store
 * the same file make the same names for the same bytes, so neither waits for the other.
 */
#include "gui-bridge/symbols/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/elf/file_digest.h"
#include "protocol/elf/identity.h"
#include "protocol/elf/kallsyms.h"

#define MAX_IMAGE_SIZE (UINT64_C(4) << 30)

struct cache_entry {
	struct identity identity;
	bool is_elf;
	uint64_t stated_size; // or 0
	uint64_t size;
	struct file_digest digest;
	char *root;
	char *temporary; // its path until the commit; NULL if it has none
	int fd;
};

static struct error *find_root(char **out)
{
	return file_xdg_folder("XDG_CACHE_HOME", ".cache", out);
}

static char *index_folder(const char *root, const struct identity *identity)
{
	char hex[2 * IDENTITY_MAX_SIZE + 1];
	text_to_hex(identity_bytes(identity), hex);
	return text_format("%s/index/%d-%s", root, identity->kind, hex);
}

/** The kernel's file cannot be verified, so it must never be filed under an ELF file's identity. */
static struct identity cacheable_identity(const struct image_record *image)
{
	struct identity identity = identity_of_record(image);
	if (image->kind != (identity.kind == IDENTITY_BOOT ? IMAGE_KERNEL : IMAGE_ELF))
		identity.kind = IDENTITY_NONE;
	return identity;
}

struct error *cache_find(const struct image_record *image, struct path_list *out)
{
	struct identity identity = cacheable_identity(image);
	AUTO_FREE char *root = NULL;
	AUTO_DESTROY(error) struct error *no_cache = find_root(&root);
	if (no_cache || identity.kind == IDENTITY_NONE)
		return NULL;
	AUTO_FREE char *folder = index_folder(root, &identity);
	return folder ? path_list_add_entries(out, folder) : error_no_memory();
}

bool cache_has(const struct image_record *image)
{
	AUTO(path_list_deinit) struct path_list found = { 0 };
	error_destroy(cache_find(image, &found));
	vector_for_each(path, &found.paths) {
		struct stat status;
		if (stat(*path, &status) == 0 &&
		    (image->size == 0 || image->size == (uint64_t)status.st_size))
			return true;
	}
	return false;
}

/** A writer's lock ends with its process, so a file that can be locked will never be finished. */
static struct error *remove_abandoned(const char *folder)
{
	AUTO(path_list_deinit) struct path_list partial = { 0 };
	TRY(path_list_add_entries(&partial, folder));
	vector_for_each(path, &partial.paths) {
		AUTO_CLOSE int fd = open(*path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			unlink(*path);
	}
	return NULL;
}

static struct error *open_temporary(struct cache_entry *entry)
{
	TRY(find_root(&entry->root));
	AUTO_FREE char *folder = text_format("%s/partial", entry->root);
	AUTO_FREE char *path = text_format("%s/partial/XXXXXX", entry->root);
	if (!folder || !path)
		return error_no_memory();
	TRY(file_make_folders(folder, 0700));
	// Held until the new file has its own lock, lest another process take it for abandoned.
	AUTO_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (TEMP_FAILURE_RETRY(flock(folder_fd, LOCK_EX)) == 0)
		TRY(remove_abandoned(folder));
	entry->fd = mkostemp(path, O_CLOEXEC);
	if (entry->fd < 0)
		return error_from_errno(errno, "cannot write to the cache in %s", entry->root);
	flock(entry->fd, LOCK_EX | LOCK_NB); // Where locks fail, nothing is removed either.
	entry->temporary = TAKE(path);
	return file_digest_init(&entry->digest);
}

struct error *cache_entry_create(const struct image_record *image, struct cache_entry **out)
{
	struct identity identity = cacheable_identity(image);
	if (identity.kind == IDENTITY_NONE)
		return error_create(ERROR_UNSUPPORTED, "it has no identity to be cached under");
	if (image->size > MAX_IMAGE_SIZE)
		return error_create(ERROR_UNSUPPORTED, "it is too large for the cache");
	struct cache_entry *entry = malloc(sizeof(*entry));
	if (!entry)
		return error_no_memory();
	*entry = (struct cache_entry){
		.identity = identity,
		.is_elf = image->kind == IMAGE_ELF,
		.stated_size = image->size,
		.fd = -1,
	};
	struct error *error = open_temporary(entry);
	if (error)
		cache_entry_destroy(entry);
	else
		*out = entry;
	return error;
}

struct error *cache_entry_write(struct cache_entry *entry, struct bytes bytes)
{
	uint64_t limit = entry->is_elf ? MAX_IMAGE_SIZE : KALLSYMS_MAX_SIZE;
	if (entry->stated_size)
		limit = MIN(limit, entry->stated_size);
	if (bytes.size > limit - entry->size)
		return error_create(ERROR_MALFORMED, "it is larger than %" PRIu64 " bytes", limit);
	int errnum = file_write_all(entry->fd, bytes);
	if (errnum)
		return error_from_errno(errnum, "cannot write to the cache in %s", entry->root);
	entry->size += bytes.size;
	return file_digest_add(&entry->digest, bytes);
}

static struct error *verify(const struct cache_entry *entry)
{
	if (entry->size < entry->stated_size)
		return error_create(ERROR_MALFORMED,
				    "only %" PRIu64 " of its %" PRIu64 " bytes came", entry->size,
				    entry->stated_size);
	if (!entry->is_elf) {
		// A list with hidden addresses would keep out a later one that shows them.
		AUTO(symbol_table_deinit) struct symbol_table table = { 0 };
		if (lseek(entry->fd, 0, SEEK_SET) < 0)
			return error_from_errno(errno, "cannot read %s", entry->temporary);
		return kallsyms_read(entry->fd, &table);
	}
	struct identity found;
	TRY(identity_read(entry->fd, &found));
	if (!identity_matches(&entry->identity, &found))
		return error_create(ERROR_MALFORMED, "it is not the file that was sampled");
	return NULL;
}

struct error *cache_entry_commit(struct cache_entry *entry)
{
	TRY(verify(entry));
	uint8_t digest[DIGEST_SIZE];
	char hash[2 * DIGEST_SIZE + 1];
	TRY(file_digest_finish(&entry->digest, digest));
	text_to_hex(bytes_make(digest, sizeof(digest)), hash);

	AUTO_FREE char *folder = index_folder(entry->root, &entry->identity);
	AUTO_FREE char *link = folder ? text_format("%s/%s", folder, hash) : NULL;
	AUTO_FREE char *target = text_format("../../files/%s", hash);
	AUTO_FREE char *files = text_format("%s/files", entry->root);
	AUTO_FREE char *path = text_format("%s/files/%s", entry->root, hash);
	if (!link || !target || !files || !path)
		return error_no_memory();
	TRY(file_make_folders(files, 0700));
	TRY(file_make_folders(folder, 0700));
	if (fsync(entry->fd) < 0 || rename(entry->temporary, path) < 0)
		return error_from_errno(errno, "cannot write to the cache in %s", entry->root);
	free(TAKE(entry->temporary));
	if (symlink(target, link) < 0 && errno != EEXIST)
		return error_from_errno(errno, "cannot write to the cache in %s", entry->root);
	return NULL;
}

void cache_entry_destroy(struct cache_entry *entry)
{
	if (!entry)
		return;
	if (entry->temporary)
		unlink(entry->temporary);
	fd_close(&entry->fd);
	file_digest_deinit(&entry->digest);
	free(entry->temporary);
	free(entry->root);
	free(entry);
}
