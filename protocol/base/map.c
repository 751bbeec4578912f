#include "protocol/base/map.h"

#include <stdlib.h>

void map_deinit(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

void map_clear(struct map *map)
{
	if (map->count)
		memset(map->entries, 0, map->capacity * sizeof(*map->entries));
	map->count = 0;
}

static bool map_grow(struct map *map)
{
	struct map grown = { .capacity = MAX(map->capacity * 2, (size_t)16), .count = map->count };
	grown.entries = calloc(grown.capacity, sizeof(*grown.entries));
	if (!grown.entries)
		return false;
	map_for_each(entry, map)
		*map_slot(&grown, entry->key) = *entry;
	free(map->entries);
	*map = grown;
	return true;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
	if (map->count >= map->capacity / 4 * 3 && !map_get(map, key) && !map_grow(map))
		return false;
	struct map_entry *slot = map_slot(map, key);
	map->count += !slot->value;
	*slot = (struct map_entry){ key, value };
	return true;
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_get(map, key))
		return;
	// Close the hole: move back each later entry of the run that a probe would now miss.
	size_t mask = map->capacity - 1, hole = (size_t)(map_slot(map, key) - map->entries);
	for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
		size_t home = (size_t)hash_u64(map->entries[i].key) & mask;
		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].value = 0;
	map->count--;
}

const struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
	for (size_t i = entry ? (size_t)(entry - map->entries) + 1 : 0; i < map->capacity; i++) {
		if (map->entries[i].value)
			return &map->entries[i];
	}
	return NULL;
}
