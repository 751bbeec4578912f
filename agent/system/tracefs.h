/*
 * The kernel's tracepoints, as their `format` files describe them. Nothing here changes the
 * machine's tracing state or its mounts: where tracefs is not mounted, it is mounted out of sight.
 */
#pragma once

#include "protocol/base/arena.h"
#include "protocol/base/error.h"
#include "protocol/settings/settings.h"

struct tracepoint_field {
	const char *name;
	const char *type; // "unsigned long", "char[16]", "__data_loc char[]"
	uint32_t offset;
	uint32_t size;
	bool is_signed;
	bool is_number; // of 1, 2, 4 or 8 bytes, and neither an array nor a pointer
};

struct tracepoint {
	uint64_t id;				// the `config` of a PERF_TYPE_TRACEPOINT event
	const char *format;			// the whole file, `print fmt` included
	VECTOR(struct tracepoint_field) fields; // the common ones too
	struct arena text;
};

/**
 * Reads the tracepoint SYSTEM/EVENT. @p out must be all zeros; deinitialize it even if this fails.
 * The error is ERROR_NOT_FOUND if tracefs can be read and has no such one. Its message is the cause
 * alone, fit to follow a colon.
 */
struct error *tracepoint_load(const char *name, struct tracepoint *out);

/**
 * Appends the tracepoints of @p system, or with NULL the systems, sorted and by their bare names,
 * which @p text keeps. Errors are as above.
 */
struct error *tracepoint_list(const char *system, struct arena *text, string_list *out);

/** Like tracepoint_load(), from the text of a `format` file. */
struct error *tracepoint_parse(const char *format, struct tracepoint *out);

void tracepoint_deinit(struct tracepoint *tracepoint);

/** NULL if it has none of that name. */
const struct tracepoint_field *tracepoint_field(const struct tracepoint *tracepoint,
						const char *name);

/** A number from a record's raw bytes, sign-extended if it is signed. 0 if they are too few. */
static inline int64_t tracepoint_read(const struct tracepoint_field *field, struct bytes raw)
{
	if (field->size - 1 >= sizeof(uint64_t) || field->offset > raw.size ||
	    field->size > raw.size - field->offset)
		return 0;
	uint64_t value = 0, sign = (uint64_t)field->is_signed << (8 * field->size - 1);
	// Every kernel of ours is little-endian.
	memcpy(&value, raw.data + field->offset, field->size);
	return (int64_t)((value ^ sign) - sign);
}
