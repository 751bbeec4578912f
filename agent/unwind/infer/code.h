/* The bytes of Arm code, fetched a few hundred at a time, and what they seem to be. */
#pragma once

#include "agent/unwind/rule.h"

#define CODE_WINDOW_SIZE 256

enum instruction_set {
	SET_A64,
	SET_A32,
	SET_THUMB
};

/** To begin with, all zeros but for the first two fields. */
struct code {
	struct code_reader *reader;
	enum instruction_set set;
	bool has_window;
	uint64_t window_vaddr;
	uint8_t window[CODE_WINDOW_SIZE];
};

/** Reads a little-endian number of at most 4 bytes. */
bool code_read(struct code *code, uint64_t elf_vaddr, size_t size, uint32_t *out);

/** The size of the shortest instruction, which is also the alignment of all. */
static inline unsigned code_step(const struct code *code)
{
	return code->set == SET_THUMB ? 2 : 4;
}

/** SET_A32 or SET_THUMB, for an address at which a 32-bit process has an instruction. */
enum instruction_set code_judge_set(struct code *code, uint64_t elf_vaddr);

/** Whether a literal pool begins here, perhaps after padding. So a call before it never returns. */
bool code_is_pool(struct code *code, uint64_t elf_vaddr);
