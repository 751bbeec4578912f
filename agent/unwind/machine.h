/* The instruction sets whose stacks can be unwound. Registers go by their DWARF numbers. */
#pragma once

#include <stdint.h>

#define REGISTER_COUNT 32

enum machine {
	MACHINE_X86_64,
	MACHINE_X86_32, // by frame pointers alone
	MACHINE_ARM64,
	MACHINE_ARM32,
	MACHINE_COUNT
};

enum {
	X86_64_RBX = 3,
	X86_64_RBP = 6,
	X86_64_RSP = 7,
	X86_64_RIP = 16,
	X86_32_ESP = 4,
	X86_32_EBP = 5,
	ARM64_X19 = 19,
	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31,
	ARM32_R7 = 7,
	ARM32_R11 = 11,
	ARM32_SP = 13,
	ARM32_LR = 14,
	ARM32_PC = 15,
};

/**
 * Besides the stack pointer, unwinding restores only these: all that a caller's frame is ever found
 * from in practice.
 */
enum kept {
	KEPT_RETURN, // the return address
	KEPT_FRAME,  // rbp, x29 or r11
	KEPT_SECOND, // rbx, x19 or r7
	KEPT_COUNT
};

struct machine_facts {
	uint8_t word_size;
	uint8_t stack_pointer;
	uint8_t kept[KEPT_COUNT];
};

extern const struct machine_facts machine_facts[MACHINE_COUNT];

enum code_mode {
	MODE_UNKNOWN, // as at a sampled instruction, for perf does not tell; and on other machines
	MODE_ARM,
	MODE_THUMB,
};

/** A place in code: at run time, in a file or in an ELF file's addresses, as its user says. */
struct code_point {
	uint64_t address;  // of the instruction that is to run next, without the Thumb bit
	uint8_t is_return; // a call is in progress, so the tables describe the byte before
	uint8_t mode;	   // enum code_mode
};
