/*
 * A bounds-checked cursor over untrusted bytes.
 *
 * A reader that met the end or a bad value stays failed and yields zeros, so one reader_failed()
 * covers a whole record.
 */
#pragma once

#include "protocol/base/bytes.h"
#include "protocol/base/macros.h"

struct reader {
	const uint8_t *data;
	size_t size;
	size_t offset; // stays at the bad byte after a failure
	bool failed;
};

static inline struct reader reader_make(struct bytes bytes)
{
	return (struct reader){ .data = bytes.data, .size = bytes.size };
}

static inline bool reader_failed(const struct reader *reader)
{
	return reader->failed;
}

static inline void reader_fail(struct reader *reader)
{
	reader->failed = true;
	reader->size = reader->offset;
}

/** 0 once it has failed. */
static inline size_t reader_remaining(const struct reader *reader)
{
	return reader->size - reader->offset;
}

static inline struct bytes reader_bytes(struct reader *reader, uint64_t size)
{
	if (size > reader_remaining(reader))
		reader_fail(reader);
	if (reader->failed || size == 0)
		return bytes_make(NULL, 0);
	reader->offset += (size_t)size;
	return bytes_make(reader->data + reader->offset - (size_t)size, (size_t)size);
}

/** A little-endian number of @p size bytes, at most 8. */
static inline uint64_t reader_le(struct reader *reader, size_t size)
{
	struct bytes bytes = reader_bytes(reader, size);
	uint64_t value = 0;
	for (size_t i = 0; i < bytes.size; i++)
		value |= (uint64_t)bytes.data[i] << (8 * i);
	return value;
}

/** Unsigned LEB128. A value beyond 64 bits fails. */
static inline uint64_t reader_varint(struct reader *reader)
{
	uint64_t value = 0;
	for (unsigned shift = 0; reader->offset < reader->size; shift += 7) {
		uint8_t byte = reader->data[reader->offset];
		if (shift == 63 && byte > 1)
			break;
		reader->offset++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	reader_fail(reader);
	return 0;
}

/** A varint length, then that many bytes. */
static inline struct bytes reader_sized(struct reader *reader)
{
	return reader_bytes(reader, reader_varint(reader));
}
