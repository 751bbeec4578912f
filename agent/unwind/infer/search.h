/*
 * Walks the ways on from one instruction, with a state for each. Those that cross the fewest calls
 * come first, as a call might never return. No instruction is visited twice: compilers give each
 * the same frame, however it is reached.
 */
#pragma once

#include "agent/unwind/infer/state.h"

#define SEARCH_PATH_LIMIT 48
#define SEARCH_SEEN_BITS 32768

struct path {
	uint64_t elf_vaddr;
	uint16_t calls;	  // how many it has crossed
	bool after_call;  // directly
	uint8_t it_state; // as the processor's
	uint8_t assumed;  // the condition that holds during this run of conditional instructions
	struct state state;
};

enum stop {
	STOP_END,    // every way has been walked, or the budget is spent
	STOP_GOAL,   // the path is at the goal
	STOP_CALL,   // these four are about the instruction that the path has just run
	STOP_RETURN, // through `via`
	STOP_SWITCH,
	STOP_JUMP,
};

struct search {
	struct path path; // the current one
	uint8_t via;

	struct code *code;
	uint64_t goal;
	unsigned budget; // in instructions
	bool walking;
	unsigned waiting_count;
	struct path waiting[SEARCH_PATH_LIMIT];
	uint8_t seen[SEARCH_SEEN_BITS / 8]; // by halfword; a clash only cuts a path short
};

#define SEARCH_NO_GOAL UINT64_MAX

void search_init(struct search *search, struct code *code, struct code_point start, uint64_t goal);

/** Walks on until there is something to look at in search->path. */
enum stop search_next(struct search *search);
