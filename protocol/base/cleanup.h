/*
 * Scope guards, which make early returns safe.
 *
 *     AUTO_FREE char *name = strdup(text);
 *     AUTO_CLOSE int fd = open(path, O_RDONLY);
 *     AUTO(buffer_deinit) struct buffer out = { 0 };      // a value: any _deinit function
 *     AUTO_DESTROY(link) struct link *link = NULL;        // a pointer: see DEFINE_AUTO_DESTROY
 *     *result = TAKE(link);                               // hands it on, past the guard
 */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(cleanup_free)
#define AUTO_CLOSE AUTO(fd_close)
#define AUTO_DESTROY(noun) AUTO(noun##_cleanup)

/** Enables AUTO_DESTROY(noun), given a `noun_destroy` that accepts NULL. */
#define DEFINE_AUTO_DESTROY(noun)                                \
	static inline void noun##_cleanup(struct noun **pointer) \
	{                                                        \
		noun##_destroy(*pointer);                        \
	}

#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void cleanup_free(void *variable)
{
	void *pointer;
	memcpy(&pointer, variable, sizeof(pointer));
	free(pointer);
}

/** Closes a descriptor unless it is -1, and makes it -1. Leaves errno alone. */
static inline void fd_close(int *fd)
{
	if (*fd >= 0) {
		int saved = errno;
		close(*fd);
		errno = saved;
	}
	*fd = -1;
}

static inline int fd_take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}
