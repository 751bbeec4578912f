/* A borrowed run of bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct bytes {
	const uint8_t *data; // may be NULL when size is 0
	size_t size;
};

static inline struct bytes bytes_make(const void *data, size_t size)
{
	return (struct bytes){ data, size };
}

/** Without the terminator. NULL counts as empty. */
static inline struct bytes bytes_from_string(const char *text)
{
	return bytes_make(text, text ? strlen(text) : 0);
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/** A terminated copy on the heap, or NULL without memory. */
static inline char *bytes_to_string(struct bytes bytes)
{
	return strndup(bytes.size ? (const char *)bytes.data : "", bytes.size);
}
