/*
 * An ordered list of text keys and values, in which a key may repeat: the payload of every frame
 * that is not bulk data. All zeros is an empty list.
 *
 * A list that ran out of memory stays failed, and encoding it fails.
 */
#pragma once

#include "protocol/base/arena.h"
#include "protocol/base/vector.h"
#include "protocol/format/frame.h"

#define PROPERTIES_MAX_COUNT 65536

struct property {
	const char *key; // without the mark that makes it required
	const char *value;
	bool required; // a reader that does not know the key must refuse the list
};

struct properties {
	VECTOR(struct property) list;
	struct arena text;
	bool failed;
};

void properties_deinit(struct properties *properties);

/** Copies both strings. A key that starts with '!' is required. */
void properties_add(struct properties *properties, const char *key, const char *value);
void properties_add_u64(struct properties *properties, const char *key, uint64_t value);
void properties_add_all(struct properties *properties, const struct properties *more);

/** The key's first value, or @p fallback. */
const char *properties_get(const struct properties *properties, const char *key,
			   const char *fallback);

/** The key's first value as a number, or @p fallback if it is absent or no number. */
uint64_t properties_get_u64(const struct properties *properties, const char *key,
			    uint64_t fallback);

bool properties_contain(const struct properties *properties, const char *key, const char *value);

#define properties_for_each(property, properties) vector_for_each(property, &(properties)->list)

struct error *properties_encode(const struct properties *properties, struct buffer *out);

/**
 * Appends the properties of a frame to @p out. A required key fails unless @p known, a list that
 * ends in NULL, has it. NULL stands for an empty list.
 */
struct error *properties_from_frame(struct frame_codec *codec, const struct frame *frame,
				    const char *const *known, struct properties *out);
