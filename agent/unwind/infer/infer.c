#include "agent/unwind/infer/infer.h"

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
		return code_judge_set(code, point.address);
	return point.mode == MODE_THUMB ? SET_THUMB : SET_A32;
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
	struct unwind_rule rule;
	struct unwind_rule guess = { .kind = RULE_NONE };
	search_init(&search, &code, point, SEARCH_NO_GOAL);
	for (enum stop stop; (stop = search_next(&search)) != STOP_END;) {
		const struct path *path = &search.path;
		if (stop != STOP_RETURN && stop != STOP_JUMP)
			continue;
		unsigned via =
			stop == STOP_RETURN ? search.via : machine_facts[machine].kept[KEPT_RETURN];
		if (!state_rule_at_start(&path->state, via, &rule) || !suits(machine, point, &rule))
			continue;
		// Unless the frame was just given up, a jump may well stay within the function.
		if (stop == STOP_RETURN || path->state.released) {
			*out = rule;
			return path->calls ? INFERRED_LIKELY : INFERRED_CERTAIN;
		}
		guess = rule;
	}
	if (!prologue_find_rule(&search, &code, point, &rule))
		rule = guess;
	if (rule.kind == RULE_NONE || !suits(machine, point, &rule))
		return INFERRED_NOTHING;
	*out = rule;
	return INFERRED_LIKELY;
}
