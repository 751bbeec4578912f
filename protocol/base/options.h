/*
 * The command lines of both programs. Unlike getopt_long(), this never takes an abbreviation, so
 * a new flag cannot change what an old script means.
 *
 *     static const struct option_spec specs[] = {
 *             { OPT_TOP, 0, "top", "N", "show N rows" },
 *             { 0 },
 *     };
 *     struct options options = options_make(argv + 1, specs);
 *     while (options_next(&options))
 *             switch (options.id) { ... options.value ... }
 *     TRY(options.error);
 */
#pragma once

#include <stdio.h>

#include "protocol/base/bytes.h"
#include "protocol/base/error.h"

enum {
	OPTION_OPERAND = -1, // a word that is not a flag, in `value`
	OPTION_DASHES = -2,  // "--": the words after it are in `rest`, and come next as operands
	OPTION_HEADING = -3, // in a table: `help` is a line of its own, and `name` is NULL
};

/** A table of these ends with an id of 0. */
struct option_spec {
	int id;
	char letter;		// or 0
	const char *name;	// without the dashes
	const char *value_name; // NULL for a flag without a value
	const char *help;	// NULL hides it; a line feed continues it on the next line
};

struct options {
	const struct option_spec *specs;
	char **rest; // the words not yet read, ending in NULL
	bool only_operands;
	const char *letters; // what is left of a word such as -adL

	int id;
	const char *value;
	const struct option_spec *spec; // NULL for an operand
	struct error *error;		// why options_next() stopped, for the caller to take
};

static inline struct options options_make(char **words, const struct option_spec *specs)
{
	return (struct options){ .specs = specs, .rest = words };
}

/**
 * Takes --name VALUE, --name=VALUE, -x VALUE, -xVALUE, and -xy for -x -y. False at the end or on an
 * error.
 */
bool options_next(struct options *options);

/** A usage error about the current value: "--top wants EXPECTED, not 'x'". */
struct error *options_bad_value(const struct options *options, const char *expected);

/** The current value as a whole number within the bounds. */
struct error *options_number(const struct options *options, uint64_t min, uint64_t max,
			     uint64_t *out);

/** The current value as yes, y, true or 1, or as no, n, false or 0, in any letter case. */
struct error *options_boolean(const struct options *options, bool *out);

void options_print_help(FILE *out, const struct option_spec *specs);
