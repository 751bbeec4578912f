/*
 * How to get from one place in code to its caller, in a few bytes. Every kind of table is boiled
 * down to this. The CFA is the stack pointer that the caller will have back.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "agent/unwind/machine.h"

enum rule_kind {
	RULE_NONE,   // nothing is known, so frame pointers are the only hope
	RULE_FRAME,  // see the fields
	RULE_ENTRY,  // a thread begins here
	RULE_SIGNAL, // a handler returns here; the interrupted registers are at sp + `offset`
	RULE_BAD,    // the tables describe the place, but make no sense or ask too much
};

enum rule_flag {
	RULE_INDIRECT = 1 << 0, // the CFA is `addend` plus the word at base + offset
	RULE_INFERRED = 1 << 1, // no table describes the place: this comes from reading its code
};

/** Where the caller's value of a kept register is. */
enum rule_place {
	PLACE_REGISTER,	 // still in it; the return address is in `return_register`
	PLACE_FROM_CFA,	 // in memory, at the CFA plus its slot
	PLACE_FROM_BASE, // in memory, at the base register plus its slot
	PLACE_LOST,
};

struct unwind_rule {
	uint8_t kind;
	uint8_t flags;
	uint8_t base; // the CFA is this register plus `offset`
	uint8_t addend;
	uint8_t return_register;
	uint8_t places[KEPT_COUNT];
	int32_t offset;
	int32_t slots[KEPT_COUNT];
};

/** An ELF file's loaded bytes, by their ELF addresses. Whoever makes rules reads through one. */
struct code_reader {
	/** False if any of it is not in the file, or if the file has had its share of our time. */
	bool (*read)(struct code_reader *reader, uint64_t elf_vaddr, void *out, size_t size);
};
