#include "agent/daemon/board_key.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>

#include "agent/system/state.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

static struct error *choose_path(const char *given, char **out)
{
	if (!given)
		return state_path("key", out);
	*out = strdup(given);
	return *out ? NULL : error_no_memory();
}

/** The file appears whole or not at all, and of two daemons that race to make it, one wins. */
static struct error *create_key_file(const char *path, const struct key *key)
{
	AUTO_FREE char *folder = strdup(path);
	AUTO_FREE char *temporary = text_format("%s.XXXXXX", path);
	if (!folder || !temporary)
		return error_no_memory();
	TRY(file_make_folders(dirname(folder), 0700));
	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return error_from_errno(errno, "cannot create the key file %s", path);

	bool written = dprintf(fd, "%s\n", key_to_text(key).text) > 0 && fsync(fd) == 0;
	bool placed = written && (link(temporary, path) == 0 || errno == EEXIST ||
				  rename(temporary, path) == 0); // Not every file system has links.
	int errnum = errno;
	unlink(temporary);
	return placed ? NULL : error_from_errno(errnum, "cannot write the key file %s", path);
}

struct error *board_key_load(const char *path, struct board_key *out)
{
	if (!path && key_is_in_environment())
		return key_take_from_environment(&out->key);
	TRY(choose_path(path, &out->path));
	struct error *error = key_read_file(out->path, &out->key);
	if (error && error->code == ERROR_MALFORMED)
		return error_advise(error, "mend it, or delete it to get a new key");
	if (!error || error->code != ERROR_NOT_FOUND)
		return error;
	error_destroy(error);

	TRY(key_generate(&out->key));
	error = create_key_file(out->path, &out->key);
	if (!error)
		return key_read_file(out->path, &out->key);
	if (error->errnum != EROFS)
		return error_advise(error, "name another with --key-file");
	error_destroy(error);
	out->transient = true;
	return NULL;
}

void board_key_deinit(struct board_key *key)
{
	key_wipe(&key->key);
	free(TAKE(key->path));
}

bool board_key_is_open_to(const struct board_key *key, const struct user *user)
{
	if (user->uid == 0 || user->uid == geteuid()) // They can read the daemon's memory.
		return true;
	// The file is closed to its group and to others, or it would have been refused.
	struct stat status;
	return key->path && stat(key->path, &status) == 0 && user->uid == status.st_uid;
}
