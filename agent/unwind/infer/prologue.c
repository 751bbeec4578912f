#include "agent/unwind/infer/prologue.h"

#include <string.h>

#define PROLOGUE_REACH 16384 // bytes before the place
#define PREAMBLE_REACH 16    // instructions before the link register is saved

static bool saves_link_register(const struct code *code, const struct instruction *instruction)
{
	if (instruction->operation != OPERATION_STORE || instruction->flow != FLOW_NEXT)
		return false;
	if (code->set == SET_A64)
		return instruction->base == ARM64_SP &&
		       memchr(instruction->moved, ARM64_LR, instruction->moved_count);
	return instruction->base == ARM32_SP && instruction->condition == CONDITION_ALWAYS &&
	       instruction->moved_count &&
	       instruction->moved[instruction->moved_count - 1] == ARM32_LR &&
	       instruction->write_back < 0;
}

static bool find_save(struct code *code, uint64_t place, uint64_t *out)
{
	for (unsigned away = code_step(code); away <= PROLOGUE_REACH; away += code_step(code)) {
		struct instruction instruction;
		*out = place - away;
		if (!instruction_decode(code, *out, &instruction))
			return false;
		if (saves_link_register(code, &instruction))
			return true;
	}
	return false;
}

static bool grows_stack(const struct instruction *instruction, unsigned sp)
{
	if (instruction->base != sp)
		return false;
	return instruction->write_back < 0 ||
	       (instruction->destination == sp && instruction->immediate < 0);
}

/** Room may be made before the save: for the whole frame, or for variable arguments. */
static uint64_t find_start(struct code *code, uint64_t save)
{
	unsigned sp = code->set == SET_A64 ? ARM64_SP : ARM32_SP;
	uint64_t start = save;
	for (unsigned i = 1; i <= PREAMBLE_REACH; i++) {
		struct instruction instruction;
		uint64_t elf_vaddr = save - i * code_step(code);
		if (!instruction_decode(code, elf_vaddr, &instruction) ||
		    instruction.flow != FLOW_NEXT)
			break;
		if (grows_stack(&instruction, sp))
			start = elf_vaddr;
	}
	return start;
}

bool prologue_find_rule(struct search *search, struct code *code, struct code_point point,
			struct unwind_rule *out)
{
	uint64_t save;
	if (!find_save(code, point.address, &save))
		return false;
	search_init(search, code, (struct code_point){ .address = find_start(code, save) },
		    point.is_return ? SEARCH_NO_GOAL : point.address);
	// Not every case of a switch is walked, nor any landing pad. But they have the frame that
	// the body of their function has.
	bool has_body = false;
	for (enum stop stop; (stop = search_next(search)) != STOP_END;) {
		const struct path *path = &search->path;
		if (stop == STOP_GOAL || (stop == STOP_CALL && path->elf_vaddr == point.address))
			return state_rule_at_end(&path->state, out);
		bool in_body = stop == STOP_SWITCH || (stop == STOP_CALL && point.is_return) ||
			       (stop == STOP_JUMP && !path->state.released);
		if (in_body && !has_body)
			has_body = state_rule_at_end(&path->state, out);
	}
	return has_body;
}
