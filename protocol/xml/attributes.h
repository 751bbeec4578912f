/*
 * The values of attributes as people type them: spaces around a value and its letter case make no
 * difference, and an empty one counts as absent.
 *
 * A reader keeps its first error, so that one check covers a whole element.
 *
 *     struct xml_reader reader = { element };
 *     uint64_t count = xml_number(&reader, "count", 100, 1);
 *     bool is_on = xml_boolean(&reader, "on", false);
 *     TRY(reader.error);
 */
#pragma once

#include "protocol/xml/document.h"

struct xml_reader {
	const struct xml_element *element;
	struct error *error; // for the caller to take
};

/** Without the spaces around it, or NULL. It lasts as long as the document. */
const char *xml_text(struct xml_reader *reader, const char *name);

/** The same with its spaces, for a value in which they count. */
const char *xml_exact_text(struct xml_reader *reader, const char *name);

/** Like xml_text(), but its absence is an error, and then this gives "". */
const char *xml_required(struct xml_reader *reader, const char *name);

/** Fails with "NAME wants EXPECTED, not 'VALUE'". */
void xml_reject(struct xml_reader *reader, const char *name, const char *expected);

/* Each of these gives `fallback` if the attribute is absent or bad. */

/** yes, y, true, on or 1, and their opposites. */
bool xml_boolean(struct xml_reader *reader, const char *name, bool fallback);

/** Decimal, or hexadecimal after 0x. */
uint64_t xml_number(struct xml_reader *reader, const char *name, uint64_t max, uint64_t fallback);

/** Hexadecimal, with or without 0x or #. */
uint64_t xml_hex(struct xml_reader *reader, const char *name, uint64_t max, uint64_t fallback);

double xml_real(struct xml_reader *reader, const char *name, double fallback);

/** A list of these ends with a NULL word. */
struct xml_word {
	const char *word;
	unsigned value;
};

unsigned xml_choice(struct xml_reader *reader, const char *name, const struct xml_word *words,
		    unsigned fallback);

/** Appends ` NAME="VALUE"` with the value escaped, or nothing if it is NULL. */
void xml_put_attribute(struct buffer *out, const char *name, const char *value);
