#include "agent/system/descriptors.h"

#include <dirent.h>
#include <stdint.h>

#include "protocol/base/text.h"

struct error *descriptors_close_others(int kept)
{
	DIR *folder = opendir("/proc/self/fd");
	if (!folder)
		return error_advise(error_from_errno(errno, "cannot list the daemon's descriptors"),
				    "mount /proc");
	for (struct dirent *entry; (entry = readdir(folder));) {
		uint64_t fd;
		if (text_parse_u64(entry->d_name, INT32_MAX, &fd) && fd > STDERR_FILENO &&
		    (int)fd != kept && (int)fd != dirfd(folder))
			close((int)fd);
	}
	closedir(folder);
	return NULL;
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
