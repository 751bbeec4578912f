/* Finds the rule for a place from which no return can be reached, by how its function began. */
#pragma once

#include "agent/unwind/infer/search.h"

/** How far a function has come at some place. */
enum stage {
	STAGE_UNKNOWN,
	STAGE_PROLOGUE, // it has yet to save the return address
	STAGE_BODY,	// it has done so
};

/** Begins @p search anew, in the same code. */
bool prologue_find_rule(struct search *search, struct code_point point, enum stage stage,
			struct unwind_rule *out);
