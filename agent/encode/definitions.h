/* The records that every epoch states, such as streams and counters. All zeros has none. */
#pragma once

#include "protocol/base/arena.h"
#include "protocol/base/vector.h"
#include "protocol/format/batch.h"

struct definition {
	enum block_type type;
	union record record;
};

struct definitions {
	VECTOR(struct definition) all;
	struct arena text;
};

void definitions_deinit(struct definitions *definitions);

/** Copies @p record, the struct that belongs to @p type, with its bytes. False without memory. */
bool definitions_add(struct definitions *definitions, enum block_type type, const void *record)
	MUST_USE;

void definitions_write(const struct definitions *definitions, struct batch *batch);
