/*
 * A growable array of any type. All zeros is an empty one.
 *
 *     VECTOR(struct point) points = { 0 };
 *     if (!vector_append(&points, ((struct point){ 1, 2 })))
 *             return error_no_memory();
 *     vector_for_each(point, &points)
 *             point->x++;
 *     vector_deinit(&points);
 *
 * AUTO(vector_deinit) guards a local one. The macros evaluate the vector more than once, and
 * growth moves the items.
 */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/base/macros.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/** Makes room for @p total items. False without memory, and then nothing has changed. */
#define vector_reserve(vector, total)     \
	((total) <= (vector)->capacity || \
	 vector_grow(vector, total, sizeof(__typeof__(*(vector)->items))))

#define vector_append(vector, value)                    \
	(vector_reserve(vector, (vector)->count + 1) && \
	 ((vector)->items[(vector)->count] = (value), (vector)->count++, true))

/** Sets the count. Added items are all zeros. */
#define vector_resize(vector, total) \
	vector_set_count(vector, total, sizeof(__typeof__(*(vector)->items)))

#define vector_sort(vector, compare) \
	vector_qsort(vector, sizeof(__typeof__(*(vector)->items)), compare)

/** Declares @p item, a pointer to each item in turn. */
#define vector_for_each(item, vector)                                \
	for (__typeof__(*(vector)->items) *(item) = (vector)->items; \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

/** For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void vector_deinit(void *vector);

/* The macros' untyped halves. */
bool vector_grow(void *vector, size_t total, size_t item_size) MUST_USE;
bool vector_set_count(void *vector, size_t total, size_t item_size) MUST_USE;
void vector_qsort(void *vector, size_t item_size, int (*compare)(const void *, const void *));
