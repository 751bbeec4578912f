#include "agent/sources/annotate/shared_memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "protocol/base/cleanup.h"

bool shared_memory_is_plain(int fd)
{
	struct stat status;
	struct statfs file_system;
	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	       fstatfs(fd, &file_system) == 0 && file_system.f_type == TMPFS_MAGIC;
}

/** The seal is checked first, because only then does the size mean anything. */
static bool keeps_size(int fd, size_t size)
{
	struct stat status;
	int seals = fcntl(fd, F_GET_SEALS);
	return seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(fd, &status) == 0 &&
	       (uint64_t)status.st_size >= size;
}

bool shared_memory_init(struct shared_memory *memory, int fd, size_t size)
{
	if (!shared_memory_is_plain(fd))
		return false;
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	// Without O_NONBLOCK, the owner could hold us up with a lease.
	AUTO_CLOSE int own_fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (own_fd < 0 || !keeps_size(own_fd, size))
		return false;
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, own_fd, 0);
	if (start == MAP_FAILED)
		return false;
	*memory = (struct shared_memory){ .start = start, .size = size, .fd = fd_take(&own_fd) };
	return true;
}

void shared_memory_deinit(struct shared_memory *memory)
{
	munmap(memory->start, memory->size);
	fd_close(&memory->fd);
}
