/* What a counter is, whoever counts it. */
#pragma once

#include <stdbool.h>

#include "protocol/format/counter_records.h"

/** The strings are borrowed. Any but the name may be NULL, and any number 0 for its default. */
struct counter_spec {
	const char *name;    // "memory-free"
	const char *aliases; // with spaces between them; each may be a pattern, as for fnmatch()
	const char *title;
	const char *label;
	const char *description;
	const char *unit;
	enum counter_class class;     // a delta by default
	enum counter_display display; // the default suits the class
	unsigned traits;
	double multiplier;
	uint32_t color;
	const char *formula; // see formula.h
};

/** Whether @p name is its name or an alias, in any letter case. */
bool spec_has_name(const struct counter_spec *spec, const char *name);

/** The same for a list of aliases alone. */
bool spec_aliases_match(const char *aliases, const char *name);
