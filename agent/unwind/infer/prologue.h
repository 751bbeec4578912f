/* Finds the rule for a place by how its function began, which needs no return to be in reach. */
#pragma once

#include "agent/unwind/infer/search.h"

/** How far a function has come at some place. */
enum stage {
	STAGE_UNKNOWN,
	STAGE_PROLOGUE, // it has yet to save the return address
	STAGE_BODY,	// it has done so
};

/** Whether the return address is saved within a few instructions of here, before or after. */
bool prologue_is_near(struct code *code, uint64_t elf_vaddr);

/** Begins @p search anew, in the same code. */
bool prologue_find_rule(struct search *search, struct code_point point, enum stage stage,
			struct unwind_rule *out);
