/*
 * Gives each distinct run of bytes a number, counting from 0, and keeps one copy of it. With a
 * vector beside it, this is a map from any key. All zeros is an empty table.
 */
#pragma once

#include "protocol/base/arena.h"
#include "protocol/base/vector.h"

#define INTERN_NONE UINT32_MAX

struct intern_entry {
	const char *key; // terminated, aligned to 8 bytes, and it never moves
	uint32_t size;
	uint32_t hash;
};

struct intern {
	VECTOR(struct intern_entry) entries;
	uint32_t *slots; // an entry's number plus one
	size_t slot_count;
	struct arena keys;
};

/** Leaves it empty and ready for use. */
void intern_deinit(struct intern *table);

/** The key's number, or INTERN_NONE if it is absent. */
uint32_t intern_find(const struct intern *table, struct bytes key);

/** The key's number, or INTERN_NONE without memory. A new key gets the former intern_count(). */
uint32_t intern_add(struct intern *table, struct bytes key);

static inline uint32_t intern_count(const struct intern *table)
{
	return (uint32_t)table->entries.count;
}

static inline const char *intern_string(const struct intern *table, uint32_t number)
{
	return table->entries.items[number].key;
}

static inline struct bytes intern_bytes(const struct intern *table, uint32_t number)
{
	return bytes_make(intern_string(table, number), table->entries.items[number].size);
}

/** The bytes that it holds, for callers with a budget. */
static inline size_t intern_memory(const struct intern *table)
{
	return table->keys.size + table->entries.capacity * sizeof(struct intern_entry) +
	       table->slot_count * sizeof(uint32_t);
}
