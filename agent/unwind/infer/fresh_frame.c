#include "agent/unwind/infer/fresh_frame.h"

#include "agent/unwind/infer/instruction.h"

#define LONGEST_PROLOGUE 16 // instructions

/** By how much, if by a constant. */
static int32_t change_of_sp(const struct instruction *instruction)
{
	if (instruction->base != ARM64_SP)
		return 0;
	if (instruction->operation == OPERATION_ADD && instruction->destination == ARM64_SP)
		return instruction->immediate;
	return instruction->write_back;
}

bool fresh_frame_precedes(struct code_reader *reader, uint64_t elf_vaddr)
{
	struct code code = { .reader = reader, .set = SET_A64 };
	for (uint64_t back = 1; back <= LONGEST_PROLOGUE; back++) {
		struct instruction instruction;
		if (!instruction_decode(&code, elf_vaddr - 4 * back, &instruction) ||
		    instruction.flow != FLOW_NEXT)
			return false;
		if (change_of_sp(&instruction))
			return change_of_sp(&instruction) < 0;
	}
	return false;
}
