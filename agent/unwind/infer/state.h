/*
 * What the registers and the stack hold after some instructions, in terms of what they held before
 * the first, and the rules that follow from that.
 */
#pragma once

#include "agent/unwind/infer/instruction.h"

#define STATE_SAVE_LIMIT 6

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_STALE,	// the link register after a call: no function has a use for it
	VALUE_CONSTANT, // `offset`
	VALUE_REGISTER, // what `base` held at the start, plus `offset`
	VALUE_LOADED,	// what the word at that address held at the start
};

struct value {
	uint8_t kind;
	uint8_t base;
	int32_t offset;
};

struct save {
	struct value address;
	struct value content;
};

struct state {
	uint8_t machine;
	bool released;	// the last change of the stack pointer was upwards
	uint8_t frames; // how many prologues have saved the return address
	uint8_t save_count;
	struct save saves[STATE_SAVE_LIMIT]; // only kept registers are followed into memory
	struct value registers[REGISTER_COUNT];
};

void state_init(struct state *state, enum machine machine);

/** Does all but the flow of control. False if the instruction cannot be part of the function. */
bool state_execute(struct state *state, struct code *code, const struct instruction *instruction);

/** Forgets whatever @p instruction writes, for when it is not known to run. */
void state_forget(struct state *state, const struct instruction *instruction);

/** Forgets what a callee need not preserve. */
void state_call(struct state *state);

/** The rule for where the state began, if it now returns through @p via and that makes sense. */
bool state_rule_at_start(const struct state *state, unsigned via, struct unwind_rule *out);

/** The rule for here, if the state began as its function was entered and that makes sense. */
bool state_rule_at_end(const struct state *state, struct unwind_rule *out);
