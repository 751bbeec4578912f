#include "agent/unwind/infer/infer.h"

#include <string.h>

#include "agent/unwind/infer/guess.h"
#include "agent/unwind/infer/prologue.h"

/** Up the stack, only the stack pointer and the kept registers are known. */
static bool suits(enum machine machine, struct code_point point, const struct unwind_rule *rule)
{
	const struct machine_facts *facts = &machine_facts[machine];
	if (!point.is_return)
		return true;
	return rule->places[KEPT_RETURN] == PLACE_FROM_CFA &&
	       (rule->base == facts->stack_pointer || rule->base == facts->kept[KEPT_FRAME] ||
		rule->base == facts->kept[KEPT_SECOND]);
}

static enum instruction_set choose_set(enum machine machine, struct code *code,
				       struct code_point point)
{
	if (machine == MACHINE_ARM64)
		return SET_A64;
	if (point.mode == MODE_UNKNOWN)
		return guess_set(code, point.address);
	return point.mode == MODE_THUMB ? SET_THUMB : SET_A32;
}

/** What the ways on from a place tell, when none of them leads to a return. */
struct clues {
	enum stage stage;
	struct unwind_rule if_tail_call; // supposing that a computed jump leaves the function
};

static enum inference find_return(struct search *search, struct code_point point,
				  struct clues *clues, struct unwind_rule *out)
{
	for (enum stop stop; (stop = search_next(search)) != STOP_END;) {
		const struct path *path = &search->path;
		const struct state *state = &path->state;
		if (stop == STOP_CALL && clues->stage == STAGE_UNKNOWN)
			clues->stage = state->frames ? STAGE_PROLOGUE : STAGE_BODY;
		if (stop != STOP_RETURN && stop != STOP_JUMP)
			continue;
		unsigned link = machine_facts[state->machine].kept[KEPT_RETURN];
		if (!state_rule_at_start(state, stop == STOP_RETURN ? search->via : link, out) ||
		    !suits(state->machine, point, out))
			continue;
		// Functions preserve the kept registers, so this way must have led through data.
		if (path->calls && memchr(out->places, PLACE_LOST, KEPT_COUNT))
			continue;
		// Unless the frame was just given up, a jump may well stay within the function.
		if (stop == STOP_RETURN || state->released)
			return path->calls ? INFERRED_LIKELY : INFERRED_CERTAIN;
		clues->if_tail_call = *out;
	}
	return INFERRED_NOTHING;
}

static bool fall_back(struct search *search, struct code_point point, const struct clues *clues,
		      struct unwind_rule *out)
{
	if (prologue_find_rule(search, point, clues->stage, out))
		return true;
	*out = clues->if_tail_call;
	return out->kind == RULE_FRAME && clues->stage == STAGE_UNKNOWN;
}

/** Clang's tables describe a prologue only once it is over, so it pays to be sure there. */
static bool prologue_confirms(struct search *search, struct code_point point, enum stage stage,
			      const struct unwind_rule *rule)
{
	struct unwind_rule other;
	return !point.is_return && prologue_is_near(search->code, point.address) &&
	       prologue_find_rule(search, point, stage, &other) &&
	       other.places[KEPT_RETURN] == rule->places[KEPT_RETURN] &&
	       other.slots[KEPT_RETURN] == rule->slots[KEPT_RETURN] &&
	       (other.base != rule->base || other.offset == rule->offset);
}

enum inference infer_rule(enum machine machine, struct code_reader *reader, struct code_point point,
			  struct unwind_rule *out)
{
	if (machine != MACHINE_ARM32 && machine != MACHINE_ARM64)
		return INFERRED_NOTHING;
	struct code code = { .reader = reader };
	code.set = choose_set(machine, &code, point);
	if (point.address % code_step(&code))
		return INFERRED_NOTHING;

	struct search search;
	search_init(&search, &code, point, SEARCH_NO_GOAL);
	struct clues clues = { .stage = point.is_return ? STAGE_BODY : STAGE_UNKNOWN };
	struct unwind_rule rule;
	enum inference inference = find_return(&search, point, &clues, &rule);
	if (inference == INFERRED_LIKELY && prologue_confirms(&search, point, clues.stage, &rule))
		inference = INFERRED_CERTAIN;
	if (inference == INFERRED_NOTHING && fall_back(&search, point, &clues, &rule) &&
	    suits(machine, point, &rule))
		inference = INFERRED_LIKELY;
	if (inference != INFERRED_NOTHING)
		*out = rule;
	return inference;
}
