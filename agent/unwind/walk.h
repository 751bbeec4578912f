/*
 * Turns a thread's registers and a copy of its stack into its callers. It reads nothing else, and
 * believes none of it: whatever the input, it ends within the limit on depth.
 */
#pragma once

#include "agent/unwind/rule.h"
#include "protocol/format/records.h"

struct thread_state {
	enum machine machine;
	uint64_t pc;
	uint64_t registers[REGISTER_COUNT];
	struct bytes stack;    // from the stack pointer up
	bool stack_is_full;    // the copy ended for lack of room, not of memory to copy
	uint64_t address_mask; // takes the signature off a return address
};

struct rule_finder {
	/** The rule for a run-time address, valid until the next call. NULL if it is not code. */
	const struct unwind_rule *(*find)(struct rule_finder *finder, enum machine machine,
					  struct code_point point);
};

struct frames {
	size_t count;
	enum stack_end end;
	/** The pc, and then one more than an address within each caller's present instruction. */
	uint64_t addresses[STACK_MAX_DEPTH];
};

/** It uses up the registers. */
void walk_stack(struct thread_state *state, struct rule_finder *finder, struct frames *out);
