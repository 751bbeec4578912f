/* Finds which of many ranges holds an address. */
#pragma once

#include <stdint.h>

#include "protocol/base/vector.h"

struct range {
	uint64_t start;
	uint64_t end; // exclusive
	uint64_t value;
};

typedef VECTOR(struct range) range_list;

/** Sorts the ranges and removes overlaps, in favour of the lower start and then the lower value. */
void range_index_finish(range_list *ranges);

/** The range of a finished list that holds @p address, or NULL. */
const struct range *range_index_find(const range_list *ranges, uint64_t address);
