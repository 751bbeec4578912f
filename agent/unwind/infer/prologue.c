#include "agent/unwind/infer/prologue.h"

#include "agent/unwind/infer/guess.h"

#define PROLOGUE_REACH (96 << 10) // bytes before the place; an interpreter's loop is half of that
#define PREAMBLE_REACH 16	  // instructions before the link register is saved
#define NEAR 12			  // instructions, at the least size
#define LITERAL_LIMIT 16	  // false prologues that are worth telling from true ones

/** @p word is as it lies in memory, so in Thumb with the first half at the bottom. */
static bool saves_link_register(enum instruction_set set, uint32_t word)
{
	if (set == SET_THUMB) // push, push.w, str lr, [sp, #-n]!
		return matches(word, 0xff00, 0xb500) || matches(word, 0xe000ffff, 0x4000e92d) ||
		       matches(word, 0xff00ffff, 0xed00f84d);
	if (set == SET_A32) // push, str lr, [sp, #-n]!
		return matches(word, 0xffff4000, 0xe92d4000) ||
		       matches(word, 0xfffff000, 0xe52de000);
	if (matches(word, 0xff4003e0, 0xa90003e0)) // stp to the stack
		return bits(word, 4, 0) == ARM64_LR || bits(word, 14, 10) == ARM64_LR;
	return matches(word, 0xfec003ff, 0xf80003fe); // str x30 to the stack
}

bool prologue_is_near(struct code *code, uint64_t elf_vaddr)
{
	for (int i = -NEAR; i <= NEAR; i++) {
		uint32_t word;
		if (code_read(code, displace(elf_vaddr, i * (int)code_step(code)), 4, &word) &&
		    saves_link_register(code->set, word))
			return true;
	}
	return false;
}

/** Moves @p elf_vaddr back to the nearest save, which belongs to its function if that has one. */
static bool find_save(struct code *code, uint64_t *elf_vaddr)
{
	unsigned literals = 0;
	for (unsigned away = 0; away < PROLOGUE_REACH; away += code_step(code)) {
		uint32_t word;
		*elf_vaddr -= code_step(code);
		if (!code_read(code, *elf_vaddr, 4, &word))
			return false;
		if (!saves_link_register(code->set, word))
			continue;
		// Only Thumb's short push is easily mistaken.
		if (code->set != SET_THUMB || !matches(word, 0xff00, 0xb500))
			return true;
		if (!guess_is_literal(code, *elf_vaddr) && !guess_is_second_half(code, *elf_vaddr))
			return true;
		if (++literals > LITERAL_LIMIT)
			return false;
	}
	return false;
}

/** Room that is made before the save: in A64 for the frame, otherwise for arguments. */
static bool makes_room(struct code *code, uint64_t elf_vaddr, const struct instruction *instruction)
{
	unsigned sp = code->set == SET_A64 ? ARM64_SP : ARM32_SP;
	int32_t change =
		instruction->destination == sp ? instruction->immediate : instruction->write_back;
	if (instruction->base != sp || change >= 0)
		return false;
	if (code->set == SET_A64)
		return true;
	if (change < -16 || (instruction->moved_count && instruction->moved[0] != 4 + change / 4))
		return false;
	return !guess_is_literal(code, elf_vaddr) &&
	       !(code->set == SET_THUMB && guess_is_second_half(code, elf_vaddr));
}

/** The last place before @p save at which the stack pointer is still the caller's. */
static uint64_t find_start(struct code *code, uint64_t save)
{
	uint64_t start = save;
	for (unsigned i = 1; i <= PREAMBLE_REACH; i++) {
		struct instruction instruction;
		uint64_t elf_vaddr = save - i * code_step(code);
		if (code->set == SET_THUMB && guess_is_second_half(code, elf_vaddr))
			continue;
		if (!instruction_decode(code, elf_vaddr, &instruction) ||
		    instruction.flow != FLOW_NEXT)
			break;
		if (makes_room(code, elf_vaddr, &instruction))
			start = elf_vaddr;
	}
	return start;
}

/** Whether the frame at this stop is that of the function's body, and so of the place too. */
static bool shows_body(enum stop stop, const struct state *state, enum stage stage)
{
	if (state->frames != 1) // a call in tail position has led to another function
		return false;
	if (stop == STOP_JUMP)
		return !state->released;
	return stage == STAGE_BODY && (stop == STOP_CALL || stop == STOP_SWITCH);
}

bool prologue_find_rule(struct search *search, struct code_point point, enum stage stage,
			struct unwind_rule *out)
{
	struct code *code = search->code;
	uint64_t save = point.address;
	if (stage != STAGE_PROLOGUE && !find_save(code, &save))
		return false;
	search_init(search, code, (struct code_point){ .address = find_start(code, save) },
		    point.is_return ? SEARCH_NO_GOAL : point.address);
	// The search may miss the place: it takes no landing pad, nor every case of a switch.
	unsigned most_saves = 0;
	for (enum stop stop; (stop = search_next(search)) != STOP_END;) {
		const struct state *state = &search->path.state;
		if (stop == STOP_GOAL || (stop == STOP_CALL && point.is_return &&
					  search->path.elf_vaddr == point.address))
			return state_rule_at_end(state, out);
		struct unwind_rule rule;
		if (state->save_count > most_saves && shows_body(stop, state, stage) &&
		    state_rule_at_end(state, &rule)) {
			most_saves = state->save_count;
			*out = rule;
		}
	}
	return most_saves;
}
