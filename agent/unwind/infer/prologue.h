/* Finds the rule for a place from which no return can be reached, by how its function began. */
#pragma once

#include "agent/unwind/infer/search.h"

/** @p search is only room to work in. */
bool prologue_find_rule(struct search *search, struct code *code, struct code_point point,
			struct unwind_rule *out);
