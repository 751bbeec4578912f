/* How each record's fields become columns: the table that the encoder and the decoder share. */
#pragma once

#include "protocol/format/records.h"

#define SCHEMA_MAX_COLUMNS 16
/** The one unit that we write besides 1. */
#define SCHEMA_MICROSECONDS 1000

/** A column states its coding, so a writer may choose another one for a number. */
enum column_coding {
	COLUMN_PLAIN = 0, // varints
	COLUMN_DELTA = 1, // zigzag varints, each the difference from the row before
	COLUMN_BYTES = 2, // a varint length, then the bytes
};

struct column_schema {
	uint8_t coding;
	uint8_t offset; // of the field in its record
	uint16_t unit;	// numbers are stored divided by this; 0 ends the list
};

/** The columns of a type of block, or NULL for a type that this version does not know. */
const struct column_schema *schema_find(uint64_t type);

static inline uint64_t zigzag_encode(uint64_t difference)
{
	return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t zigzag_decode(uint64_t value)
{
	return value >> 1 ^ (0 - (value & 1));
}
