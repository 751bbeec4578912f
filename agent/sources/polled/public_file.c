#include "agent/sources/polled/public_file.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "protocol/base/text.h"

#define MAX_LINKS 40
#define PROC_ROOT_INODE 1

/** The walk goes one name at a time, so that the kernel never follows a link for it. */
struct walk {
	int fd;
	struct stat status;
	bool is_on_proc;
	char rest[PATH_MAX];
	unsigned links;
};

static struct error *forbid(const char *reason)
{
	return error_create(ERROR_FAILED, "%s", reason);
}

static struct error *inspect(int fd, struct stat *status, bool *is_on_proc)
{
	struct statfs system;
	if (fstatfs(fd, &system) < 0 ||
	    (system.f_type != SYSFS_MAGIC && system.f_type != PROC_SUPER_MAGIC) ||
	    fstat(fd, status) < 0)
		return forbid("it leads off sysfs and procfs");
	*is_on_proc = system.f_type == PROC_SUPER_MAGIC;
	return NULL;
}

/** Those of sysfs are all relative. Those of procfs lead to a process, or anywhere. */
static struct error *follow(struct walk *walk, int link_fd)
{
	char target[PATH_MAX];
	ssize_t size = readlinkat(link_fd, "", target, sizeof(target));
	size_t rest_size = strlen(walk->rest) + 1;
	if (size <= 0 || *target == '/' || ++walk->links > MAX_LINKS ||
	    (size_t)size + rest_size > sizeof(walk->rest))
		return forbid("it has a link that cannot be followed");
	memmove(walk->rest + size, walk->rest, rest_size);
	memcpy(walk->rest, target, (size_t)size);
	return NULL;
}

static struct error *step(struct walk *walk, const char *name)
{
	if (S_ISDIR(walk->status.st_mode) && !(walk->status.st_mode & S_IXOTH))
		return forbid("it is in a folder that not everyone may search");
	if (walk->is_on_proc && walk->status.st_ino == PROC_ROOT_INODE && *name >= '0' &&
	    *name <= '9')
		return forbid("it belongs to a process");
	AUTO_CLOSE int fd = openat(walk->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return error_from_errno(errno, "cannot find it");
	struct stat status = { 0 };
	bool is_on_proc = false;
	TRY(inspect(fd, &status, &is_on_proc));
	if (S_ISLNK(status.st_mode))
		return is_on_proc ? forbid("it belongs to a process, or is a link in /proc")
				  : follow(walk, fd);
	fd_close(&walk->fd);
	walk->fd = fd_take(&fd);
	walk->status = status;
	walk->is_on_proc = is_on_proc;
	return NULL;
}

static struct error *walk_to_end(struct walk *walk)
{
	for (const char *next; *(next = walk->rest + strspn(walk->rest, "/"));) {
		char name[NAME_MAX + 1];
		size_t size = strcspn(next, "/");
		if (size > NAME_MAX)
			return error_from_errno(ENAMETOOLONG, "cannot find it");
		*(char *)mempcpy(name, next, size) = '\0';
		memmove(walk->rest, next + size, strlen(next + size) + 1);
		TRY(step(walk, name));
	}
	if (!S_ISREG(walk->status.st_mode))
		return forbid("it is not a regular file");
	return walk->status.st_mode & S_IROTH ? NULL : forbid("not everyone may read it");
}

struct error *public_file_find(const char *path, int *out)
{
	if (!text_starts_with(path, "/sys/") && !text_starts_with(path, "/proc/"))
		return forbid("it is not under /sys or /proc");
	struct walk walk = { .fd = open("/", O_PATH | O_CLOEXEC) };
	struct error *error = snprintf(walk.rest, sizeof(walk.rest), "%s", path) < PATH_MAX
				      ? walk_to_end(&walk)
				      : error_from_errno(ENAMETOOLONG, "cannot find it");
	if (error)
		fd_close(&walk.fd);
	*out = walk.fd;
	return error;
}
