/* Part of streamline_annotate.c: memory that can be shared with the daemon. */
#ifndef GHARIAL_MEMORY_H
#define GHARIAL_MEMORY_H

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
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
#define F_SEAL_WRITE 8
#endif
#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define MEMORY_FIXED_SIZE (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

/** The largest that any kernel has. */
#define MEMORY_PAGE_SIZE 65536u

/** The size of an array that has whole pages for @p size bytes, from memory_first_page() on. */
#define MEMORY_ROOM_FOR(size) ((size) + 2 * MEMORY_PAGE_SIZE)

static inline void *memory_first_page(char *array)
{
	return array + -(uintptr_t)array % MEMORY_PAGE_SIZE;
}

/** Private zeros, to be given back with munmap(). NULL on failure. It leaves errno alone. */
static inline void *memory_borrow(size_t size)
{
	int errnum = errno;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	errno = errnum;
	return memory == MAP_FAILED ? NULL : memory;
}

/** A program that runs with a standard descriptor closed must not find ours in its place. */
static inline int descriptor_move_up(int fd)
{
	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	int moved_fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved_fd;
}

/** The largest memory that may be made. To ask for more would raise SIGXFSZ. */
static inline rlim_t memory_size_limit(void)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

/** Gives an empty memfd that may grow to @p size, or -1. */
static inline int memory_open(const char *name, size_t size)
{
	if (size > memory_size_limit())
		return -1;
	return (int)syscall(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

/** Maps a new memfd of zeros, whose size nobody can change, over @p place or anywhere; or NULL. */
static inline void *memory_create(const char *name, void *place, size_t size, int *fd)
{
	*fd = memory_open(name, size);
	if (*fd < 0)
		return NULL;
	if (ftruncate(*fd, (off_t)size) == 0 && fcntl(*fd, F_ADD_SEALS, MEMORY_FIXED_SIZE) == 0) {
		void *memory = mmap(place, size, PROT_READ | PROT_WRITE,
				    MAP_SHARED | (place ? MAP_FIXED : 0), *fd, 0);
		if (memory != MAP_FAILED)
			return memory;
	}
	close(*fd);
	*fd = -1;
	return NULL;
}

#endif
