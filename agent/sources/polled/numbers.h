/* Numbers in the text of /proc, /sys and users' files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/base/macros.h"

#define MILLION 1000000

struct number {
	int64_t whole;
	int32_t millionths; // with the same sign
	bool has_point;
};

/**
 * The first word of @p text: an integer as C writes them, or a decimal fraction. False if it is
 * neither, or beyond 64 bits with a sign.
 */
bool number_parse(const char *text, struct number *out) MUST_USE;

/** In millionths, or else rounded to a whole number. False if that overflows. */
bool number_scale(struct number number, bool in_millionths, int64_t *out) MUST_USE;

/** Reads @p count unsigned columns, which spaces part. False if the line has fewer. */
bool numbers_in_columns(const char *text, uint64_t *out, size_t count) MUST_USE;

/** The number that follows @p key on the first line that begins with it. */
bool number_by_key(const char *text, const char *key, uint64_t *out) MUST_USE;

/** The line after the one that @p text is in, or NULL. */
const char *numbers_next_line(const char *text);
