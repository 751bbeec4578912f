/* Lengths of time, and their percentiles. */
#pragma once

#include <stdint.h>

#include "protocol/base/vector.h"

typedef VECTOR(uint64_t) duration_list;

static inline int durations_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/** By the nearest rank, so it is one of them. There must be one, and @p percent is 1 to 100. */
static inline uint64_t durations_percentile(const duration_list *sorted, size_t percent)
{
	return sorted->items[(sorted->count * percent + 99) / 100 - 1];
}
