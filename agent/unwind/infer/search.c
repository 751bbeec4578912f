#include "agent/unwind/infer/search.h"

#include <string.h>

#include "agent/unwind/infer/guess.h"

#define INSTRUCTION_BUDGET 4096

/** Returns whether it was marked already. */
static bool mark_seen(struct search *search, uint64_t elf_vaddr)
{
	size_t index = (size_t)(elf_vaddr / 2 % SEARCH_SEEN_BITS);
	bool seen = bit(search->seen[index / 8], index % 8);
	search->seen[index / 8] |= (uint8_t)(1u << index % 8);
	return seen;
}

/** Gives a copy of the current path that will be walked later. Without room it replaces one. */
static struct path *postpone(struct search *search)
{
	struct path *slot = search->waiting;
	if (search->waiting_count < SEARCH_PATH_LIMIT) {
		slot += search->waiting_count++;
	} else {
		for (unsigned i = 1; i < SEARCH_PATH_LIMIT; i++)
			if (search->waiting[i].calls > slot->calls)
				slot = &search->waiting[i];
	}
	*slot = search->path;
	return slot;
}

static void postpone_after_call(struct search *search)
{
	struct path *later = postpone(search);
	state_call(&later->state);
	later->calls++;
	later->after_call = true;
	later->assumed = CONDITION_ALWAYS;
}

static void resume(struct search *search)
{
	struct path *last = &search->waiting[--search->waiting_count];
	struct path *best = last;
	for (unsigned i = search->waiting_count; i--;)
		if (search->waiting[i].calls < best->calls)
			best = &search->waiting[i];
	search->path = *best;
	if (best != last)
		*best = *last;
	search->walking = true;
}

void search_init(struct search *search, struct code *code, struct code_point start, uint64_t goal)
{
	search->code = code;
	search->goal = goal;
	search->budget = INSTRUCTION_BUDGET;
	search->waiting_count = 0;
	memset(search->seen, 0, sizeof(search->seen));
	search->path = (struct path){ .elf_vaddr = start.address, .assumed = CONDITION_ALWAYS };
	state_init(&search->path.state, code->set == SET_A64 ? MACHINE_ARM64 : MACHINE_ARM32);
	search->walking = !start.is_return;
	if (start.is_return)
		postpone_after_call(search);
}

/** Takes the instruction's condition from the IT block, if it is in one, and moves past it. */
static void advance(struct path *path, struct instruction *instruction)
{
	uint8_t it = path->it_state;
	if (it && it >> 4 < CONDITION_ALWAYS)
		instruction->condition = it >> 4;
	path->it_state = instruction->it_state;
	if (it & 7)
		path->it_state = (uint8_t)((it & 0xe0) | (it << 1 & 0x1f));
	path->elf_vaddr += instruction->size;
}

static void branch(struct path *path, uint64_t target)
{
	path->elf_vaddr = target;
	path->it_state = 0;
	path->assumed = CONDITION_ALWAYS;
}

static bool shapes_frame(const struct instruction *instruction)
{
	return instruction->flow != FLOW_NEXT || instruction->destination == ARM32_SP ||
	       (instruction->write_back && instruction->base == ARM32_SP);
}

/** Whether the current path runs the instruction. The other choice is postponed, if it matters. */
static bool choose_to_run(struct search *search, const struct instruction *instruction)
{
	struct path *path = &search->path;
	uint8_t condition = instruction->condition;
	if (condition == CONDITION_ALWAYS) {
		path->assumed = CONDITION_ALWAYS;
		return true;
	}
	if (condition >> 1 == path->assumed >> 1)
		return condition == path->assumed;
	if (!shapes_frame(instruction)) {
		state_forget(&path->state, instruction);
		return false;
	}
	if (instruction->flow == FLOW_BRANCH) {
		// Onwards comes first: a branch that is never taken may lead out of the function.
		branch(postpone(search), instruction->target);
		return false;
	}
	postpone(search)->assumed = condition ^ 1;
	path->assumed = condition;
	return true;
}

/** STOP_END here means that there is nothing to look at. */
static enum stop follow(struct search *search, const struct instruction *instruction)
{
	switch (instruction->flow) {
	case FLOW_NEXT:
		search->walking = true;
		return STOP_END;
	case FLOW_FORK:
		branch(postpone(search), instruction->target);
		search->walking = true;
		return STOP_END;
	case FLOW_BRANCH:
		branch(&search->path, instruction->target);
		search->walking = true;
		return STOP_END;
	case FLOW_CALL:
		postpone_after_call(search);
		return STOP_CALL;
	case FLOW_RETURN:
		search->via = instruction->via;
		return STOP_RETURN;
	case FLOW_SWITCH:
		if (instruction->target && instruction->target % code_step(search->code) == 0)
			branch(postpone(search), instruction->target);
		return STOP_SWITCH;
	case FLOW_JUMP:
		return STOP_JUMP;
	default:
		return STOP_END;
	}
}

static enum stop step(struct search *search)
{
	struct path *path = &search->path;
	uint64_t elf_vaddr = path->elf_vaddr;
	search->walking = false;
	if (elf_vaddr == search->goal)
		return STOP_GOAL;
	struct instruction instruction;
	if ((path->after_call && guess_call_is_last(search->code, elf_vaddr)) ||
	    !instruction_decode(search->code, elf_vaddr, &instruction))
		return STOP_END;
	path->after_call = false;
	advance(path, &instruction);
	// The two sides of a condition go through the same instructions, but run different ones.
	bool decided = instruction.condition != CONDITION_ALWAYS &&
		       instruction.condition >> 1 == path->assumed >> 1;
	if (!decided && mark_seen(search, elf_vaddr))
		return STOP_END;
	for (unsigned i = 0; i < instruction.literal_size; i += 2)
		mark_seen(search, instruction.literal_vaddr + i);
	if (!choose_to_run(search, &instruction)) {
		search->walking = true;
		return STOP_END;
	}
	if (!state_execute(&path->state, search->code, &instruction))
		return STOP_END;
	return follow(search, &instruction);
}

enum stop search_next(struct search *search)
{
	while (search->budget && (search->walking || search->waiting_count)) {
		search->budget--;
		if (!search->walking)
			resume(search);
		enum stop stop = step(search);
		if (stop != STOP_END)
			return stop;
	}
	return STOP_END;
}
