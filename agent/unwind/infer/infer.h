/*
 * Finds the rule for a place in Arm code without tables, by following its instructions to a return.
 * Most 32-bit programs have no tables, and those that do seldom describe prologues and epilogues.
 */
#pragma once

#include "agent/unwind/rule.h"

enum inference {
	INFERRED_NOTHING,
	INFERRED_LIKELY,  // it rests on one reading, which a call that never returns could mislead
	INFERRED_CERTAIN, // more so than a table, which may be blind to an epilogue
};

/**
 * For MACHINE_ARM32 and MACHINE_ARM64, at an ELF address. Gives a RULE_FRAME without flags. Unless
 * the place is a sampled one, the rule relies only on the stack pointer and the kept registers. The
 * work is bounded, whatever the bytes are.
 */
enum inference infer_rule(enum machine machine, struct code_reader *reader, struct code_point point,
			  struct unwind_rule *out);
