/* Many small allocations that never move and are freed together. All zeros is an empty arena. */
#pragma once

#include "protocol/base/bytes.h"

struct arena {
	struct arena_chunk *chunks;
	size_t size; // bytes handed out
};

void arena_deinit(struct arena *arena);

/** Uninitialized memory, aligned to 8 bytes. NULL without memory. */
void *arena_alloc(struct arena *arena, size_t size);

/** A copy with a terminator after it. NULL without memory. */
char *arena_copy(struct arena *arena, struct bytes bytes);
