#include "protocol/base/vector.h"

/* Every VECTOR has this layout. It is copied in and out, to keep within the aliasing rules. */
typedef VECTOR(char) any_vector;

static any_vector vector_load(const void *vector)
{
	any_vector copy;
	memcpy(&copy, vector, sizeof(copy));
	return copy;
}

bool vector_grow(void *vector, size_t total, size_t item_size)
{
	any_vector v = vector_load(vector);
	v.capacity = MAX(MAX(total, (size_t)8), v.capacity + v.capacity / 2);
	v.items = reallocarray(v.items, v.capacity, item_size);
	if (!v.items)
		return false;
	memcpy(vector, &v, sizeof(v));
	return true;
}

bool vector_set_count(void *vector, size_t total, size_t item_size)
{
	if (total > vector_load(vector).capacity && !vector_grow(vector, total, item_size))
		return false;
	any_vector v = vector_load(vector);
	if (total > v.count)
		memset(v.items + v.count * item_size, 0, (total - v.count) * item_size);
	v.count = total;
	memcpy(vector, &v, sizeof(v));
	return true;
}

void vector_qsort(void *vector, size_t item_size, int (*compare)(const void *, const void *))
{
	any_vector v = vector_load(vector);
	if (v.count > 1)
		qsort(v.items, v.count, item_size, compare);
}

void vector_deinit(void *vector)
{
	free(vector_load(vector).items);
	memset(vector, 0, sizeof(any_vector));
}
