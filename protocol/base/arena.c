#include "protocol/base/arena.h"

#include <stdlib.h>

#include "protocol/base/macros.h"

struct arena_chunk {
	struct arena_chunk *next;
	size_t used;
	size_t capacity;
	_Alignas(8) uint8_t data[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->chunks) {
		struct arena_chunk *next = arena->chunks->next;
		free(arena->chunks);
		arena->chunks = next;
	}
	arena->size = 0;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = (size + 7) & ~(size_t)7;
	struct arena_chunk *chunk = arena->chunks;
	if (!chunk || chunk->capacity - chunk->used < size) {
		size_t capacity = MAX(size, MIN(MAX(arena->size, KIB), 64 * KIB));
		chunk = malloc(sizeof(*chunk) + capacity);
		if (!chunk)
			return NULL;
		*chunk = (struct arena_chunk){ .next = arena->chunks, .capacity = capacity };
		arena->chunks = chunk;
	}
	arena->size += size;
	chunk->used += size;
	return chunk->data + chunk->used - size;
}

char *arena_copy(struct arena *arena, struct bytes bytes)
{
	char *copy = arena_alloc(arena, bytes.size + 1);
	if (copy) {
		if (bytes.size)
			memcpy(copy, bytes.data, bytes.size);
		copy[bytes.size] = '\0';
	}
	return copy;
}
