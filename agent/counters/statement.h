/* A counter as a capture states it. */
#pragma once

#include "protocol/counters/spec.h"

struct statement {
	struct counter_record record; // without an id
	char multiplier[32];
};

/** Fills in the defaults. It borrows all strings, of which the last two may be NULL. */
void statement_init(struct statement *statement, const struct counter_spec *spec,
		    const char *problem, const char *remedy);
