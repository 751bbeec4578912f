/*
 * A growable run of bytes, for building output. All zeros is an empty one.
 *
 * A buffer that ran out of memory stays failed and ignores further writes, so one buffer_check()
 * covers a whole message.
 */
#pragma once

#include "protocol/base/bytes.h"
#include "protocol/base/error.h"

#define VARINT_MAX_SIZE 10

struct buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool failed;
};

void buffer_deinit(struct buffer *buffer);

bool buffer_grow(struct buffer *buffer, size_t extra);

/** Room for @p extra bytes at the end, or NULL. Add what was used of it to `size`. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
	if (UNLIKELY(buffer->failed || buffer->capacity - buffer->size <= extra) &&
	    !buffer_grow(buffer, extra))
		return NULL;
	return buffer->data + buffer->size;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size);

/** The low @p size bytes of @p value, least significant first. */
void buffer_put_le(struct buffer *buffer, uint64_t value, size_t size);

/** Unsigned LEB128. */
static inline void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
	uint8_t *out = buffer_reserve(buffer, VARINT_MAX_SIZE);
	if (!out)
		return;
	for (; value >= 0x80; value >>= 7)
		*out++ = (uint8_t)(value | 0x80);
	*out++ = (uint8_t)value;
	buffer->size = (size_t)(out - buffer->data);
}

/** A varint length, then the bytes. */
void buffer_put_sized(struct buffer *buffer, struct bytes bytes);

/** Without the terminator. */
void buffer_put_string(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/** The content as a terminated string, valid until the next write. Empty if the buffer failed. */
const char *buffer_string(struct buffer *buffer);

/** Removes the first @p size bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return bytes_make(buffer->data, buffer->size);
}

static inline MUST_USE struct error *buffer_check(const struct buffer *buffer)
{
	return buffer->failed ? error_no_memory() : NULL;
}
