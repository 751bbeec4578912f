/* Part of streamline_annotate.c: memory that can be shared with the daemon. */
#ifndef GHARIAL_MEMORY_H
#define GHARIAL_MEMORY_H

#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// The kernel's values, for C libraries that are older than these features.
#ifndef MFD_CLOEXEC
#define MFD_CLOEXEC 1u
#define MFD_ALLOW_SEALING 2u
#endif
#ifndef F_ADD_SEALS
#define F_ADD_SEALS 1033
#define F_SEAL_SEAL 1
#define F_SEAL_SHRINK 2
#define F_SEAL_GROW 4
#endif
#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

/** The largest memory that may be made. To ask for more would raise SIGXFSZ. */
static inline rlim_t memory_size_limit(void)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

/** Maps a new memfd of zeros, whose size nobody can change. NULL on failure. */
static inline void *memory_create(const char *name, size_t size, int *fd)
{
	if (size > memory_size_limit())
		return NULL;
	*fd = (int)syscall(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0)
		return NULL;
	if (ftruncate(*fd, (off_t)size) == 0 &&
	    fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0) {
		void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
		if (memory != MAP_FAILED)
			return memory;
	}
	close(*fd);
	*fd = -1;
	return NULL;
}

#endif
