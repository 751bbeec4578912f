#include "agent/system/descriptors.h"

#include <dirent.h>
#include <stdint.h>

#include "protocol/base/text.h"

static bool is_among(int fd, const int *fds, size_t count)
{
	while (count && fds[count - 1] != fd)
		count--;
	return count;
}

struct error *descriptors_keep_only(const int *fds, size_t count, int kept)
{
	DIR *folder = opendir("/proc/self/fd");
	if (!folder)
		return error_advise(error_from_errno(errno, "cannot list the daemon's descriptors"),
				    "mount /proc");
	for (struct dirent *entry; (entry = readdir(folder));) {
		uint64_t fd;
		if (text_parse_u64(entry->d_name, INT32_MAX, &fd) && (int)fd != kept &&
		    (int)fd != dirfd(folder) && !is_among((int)fd, fds, count))
			close((int)fd);
	}
	closedir(folder);
	return NULL;
}

struct error *descriptors_close_others(int kept)
{
	static const int standard[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	return descriptors_keep_only(standard, ARRAY_SIZE(standard), kept);
}

struct rlimit descriptors_raise_limit(void)
{
	struct rlimit before = { 0 };
	if (getrlimit(RLIMIT_NOFILE, &before) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before.rlim_max, before.rlim_max });
	return before;
}

bool descriptors_run_short(int fd)
{
	// A new descriptor gets the lowest free number, so all below it are in use.
	struct rlimit limit;
	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd >= limit.rlim_cur / 4 * 3;
}
