/* Maps a stranger's memfd in such a way that nothing they do to it can make an access fault. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct shared_memory {
	void *start;
	size_t size;
	int fd; // a description of our own, so it shares no lock with the stranger's
};

/**
 * Maps the first @p size bytes of what @p fd names, for reading and writing. The descriptor is
 * borrowed, and may be O_PATH. False unless it is a large enough memfd that cannot shrink.
 */
bool shared_memory_init(struct shared_memory *memory, int fd, size_t size);
void shared_memory_deinit(struct shared_memory *memory);

/** In memory, not a device, and not of huge pages, which raise SIGBUS when they run out. */
bool shared_memory_is_plain(int fd);
