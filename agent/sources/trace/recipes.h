/* The counters of tracepoints that have a name of their own, and those that a name describes. */
#pragma once

#include "agent/sources/trace/probe.h"

typedef VECTOR(struct recipe) recipe_list;

/** A capture has at most this many counters of tracepoints. */
#define RECIPES_MAX 128

/** Appends the catalog's, and then the built-in ones. False without memory. */
bool recipes_add_known(const struct catalog *catalog, bool is_trusted, recipe_list *out) MUST_USE;

/** Whether a counter's name has the form SYSTEM:EVENT or SYSTEM:EVENT:FIELD. */
bool recipes_can_describe(const char *name);

/**
 * Appends one for each tracepoint that such a name matches, with strings that @p text keeps. It
 * fails if tracefs cannot be read.
 */
struct error *recipes_add_described(const char *name, bool is_trusted, struct arena *text,
				    recipe_list *out);
