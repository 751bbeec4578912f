#include "agent/unwind/infer/state.h"

#include <string.h>

#define FRAME_LIMIT (16 << 20)	       // bytes
#define ARM32_VOLATILE 0x0000900fu     // r0 to r3, ip and pc
#define ARM64_VOLATILE 0x0007ffffu     // x0 to x18
#define ARM32_LOWEST_RETURN_SLOT (-24) // under four arguments and, in old frames, the pc

static const struct value unknown = { .kind = VALUE_UNKNOWN };

static struct value value_at_start(unsigned number)
{
	return (struct value){ .kind = VALUE_REGISTER, .base = (uint8_t)number };
}

static struct value value_constant(uint32_t number)
{
	return (struct value){ .kind = VALUE_CONSTANT, .offset = (int32_t)number };
}

static bool value_equal(struct value a, struct value b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static struct value value_plus(struct value value, int64_t addend)
{
	if (addend && value.kind != VALUE_REGISTER && value.kind != VALUE_CONSTANT)
		return unknown;
	return __builtin_add_overflow(value.offset, addend, &value.offset) ? unknown : value;
}

static struct value value_of(const struct state *state, unsigned number)
{
	return number == NO_REGISTER ? unknown : state->registers[number];
}

void state_init(struct state *state, enum machine machine)
{
	*state = (struct state){ .machine = (uint8_t)machine };
	unsigned count = machine == MACHINE_ARM32 ? ARM32_PC : REGISTER_COUNT;
	for (unsigned number = 0; number < count; number++)
		state->registers[number] = value_at_start(number);
}

static void forget_registers(struct state *state, uint32_t mask)
{
	for (; mask; mask &= mask - 1)
		state->registers[__builtin_ctz(mask)] = unknown;
}

void state_call(struct state *state)
{
	forget_registers(state, state->machine == MACHINE_ARM32 ? ARM32_VOLATILE : ARM64_VOLATILE);
	state->registers[machine_facts[state->machine].kept[KEPT_RETURN]] =
		(struct value){ .kind = VALUE_STALE };
	state->released = false;
}

void state_forget(struct state *state, const struct instruction *instruction)
{
	forget_registers(state, instruction->clobbered);
	if (instruction->destination != NO_REGISTER)
		state->registers[instruction->destination] = unknown;
	if (instruction->write_back)
		state->registers[instruction->base] = unknown;
	for (unsigned i = 0; i < instruction->moved_count; i++)
		if (instruction->operation == OPERATION_LOAD &&
		    instruction->moved[i] != NO_REGISTER)
			state->registers[instruction->moved[i]] = unknown;
}

static struct value load(const struct state *state, struct value address)
{
	if (address.kind != VALUE_REGISTER)
		return unknown;
	for (unsigned i = 0; i < state->save_count; i++)
		if (value_equal(state->saves[i].address, address))
			return state->saves[i].content;
	address.kind = VALUE_LOADED;
	return address;
}

static bool is_kept(const struct state *state, unsigned number)
{
	return memchr(machine_facts[state->machine].kept, (int)number, KEPT_COUNT);
}

static void store(struct state *state, struct value address, unsigned number, bool on_stack)
{
	if (address.kind != VALUE_REGISTER)
		return;
	struct value content = value_of(state, number);
	for (unsigned i = 0; i < state->save_count; i++) {
		if (value_equal(state->saves[i].address, address)) {
			state->saves[i].content = content;
			return;
		}
	}
	if (on_stack && is_kept(state, number) && state->save_count < STATE_SAVE_LIMIT)
		state->saves[state->save_count++] = (struct save){ address, content };
}

static bool holds_return_address(const struct state *state, unsigned number)
{
	return number == machine_facts[state->machine].kept[KEPT_RETURN] &&
	       value_equal(state->registers[number], value_at_start(number));
}

static bool transfer(struct state *state, const struct instruction *instruction)
{
	const struct machine_facts *facts = &machine_facts[state->machine];
	struct value base = state->registers[instruction->base];
	bool on_stack = instruction->base == facts->stack_pointer;
	state->registers[instruction->base] = value_plus(base, instruction->write_back);
	for (unsigned i = 0; i < instruction->moved_count; i++) {
		unsigned number = instruction->moved[i];
		struct value address =
			value_plus(base, instruction->immediate + (int32_t)i * facts->word_size);
		if (instruction->operation == OPERATION_LOAD) {
			if (number != NO_REGISTER)
				state->registers[number] = load(state, address);
			continue;
		}
		// This is the next function's prologue, so the last call never returns.
		if (value_of(state, number).kind == VALUE_STALE)
			return false;
		store(state, address, number, on_stack);
		// 32-bit code also computes in the link register, and spills it within the frame.
		if (on_stack && holds_return_address(state, number) &&
		    (state->machine == MACHINE_ARM64 || instruction->write_back))
			state->frames++;
	}
	return true;
}

static struct value compute(const struct state *state, struct code *code,
			    const struct instruction *instruction)
{
	uint32_t immediate = (uint32_t)instruction->immediate;
	struct value base = value_of(state, instruction->base);
	struct value index = value_of(state, instruction->index);
	struct value old = value_of(state, instruction->destination);
	uint32_t literal;
	switch (instruction->operation) {
	case OPERATION_ADD:
		return value_plus(base, instruction->immediate);
	case OPERATION_ADD_INDEX:
		if (index.kind != VALUE_CONSTANT)
			return unknown;
		return value_plus(base, (int64_t)index.offset * instruction->immediate);
	case OPERATION_CONSTANT:
		return value_constant(immediate);
	case OPERATION_SET_TOP:
		if (old.kind != VALUE_CONSTANT)
			return unknown;
		return value_constant(immediate << 16 | (uint16_t)old.offset);
	default:
		if (!code_read(code, instruction->literal_vaddr, 4, &literal))
			return unknown;
		return value_constant(literal);
	}
}

bool state_execute(struct state *state, struct code *code, const struct instruction *instruction)
{
	const struct value *sp = &state->registers[machine_facts[state->machine].stack_pointer];
	struct value old_sp = *sp;
	if (instruction->operation == OPERATION_LOAD || instruction->operation == OPERATION_STORE) {
		if (!transfer(state, instruction))
			return false;
	} else if (instruction->operation != OPERATION_NONE) {
		state->registers[instruction->destination] = compute(state, code, instruction);
	}
	forget_registers(state, instruction->clobbered);
	if (!value_equal(*sp, old_sp))
		state->released = sp->base == old_sp.base && sp->offset > old_sp.offset;
	return true;
}

static void place_in_frame(struct unwind_rule *rule, enum kept kept, int64_t slot)
{
	if (slot < 0 && slot >= -FRAME_LIMIT) {
		rule->places[kept] = PLACE_FROM_CFA;
		rule->slots[kept] = (int32_t)slot;
	}
}

static bool rule_init(struct unwind_rule *rule, const struct machine_facts *facts, unsigned base,
		      int64_t offset)
{
	*rule = (struct unwind_rule){
		.kind = RULE_FRAME,
		.base = (uint8_t)base,
		.return_register = facts->kept[KEPT_RETURN],
		.places = { PLACE_LOST, PLACE_LOST, PLACE_LOST },
		.offset = (int32_t)offset,
	};
	return offset >= 0 && offset <= FRAME_LIMIT && offset % facts->word_size == 0;
}

static bool is_plausible(const struct state *state, const struct unwind_rule *rule)
{
	if (rule->places[KEPT_RETURN] != PLACE_FROM_CFA)
		return rule->places[KEPT_RETURN] == PLACE_REGISTER;
	const struct machine_facts *facts = &machine_facts[state->machine];
	int32_t slot = rule->slots[KEPT_RETURN];
	if (rule->base == facts->stack_pointer && rule->offset + slot < 0)
		return false;
	if (state->machine == MACHINE_ARM32 && slot < ARM32_LOWEST_RETURN_SLOT)
		return false;
	return slot % facts->word_size == 0;
}

bool state_rule_at_start(const struct state *state, unsigned via, struct unwind_rule *out)
{
	const struct machine_facts *facts = &machine_facts[state->machine];
	struct value cfa = state->registers[facts->stack_pointer];
	if (cfa.kind != VALUE_REGISTER || !rule_init(out, facts, cfa.base, cfa.offset))
		return false;
	for (enum kept kept = 0; kept < KEPT_COUNT; kept++) {
		struct value value =
			state->registers[kept == KEPT_RETURN ? via : facts->kept[kept]];
		if (value.kind == VALUE_LOADED && value.base == cfa.base) {
			place_in_frame(out, kept, (int64_t)value.offset - cfa.offset);
		} else if (kept == KEPT_RETURN && value_equal(value, value_at_start(value.base))) {
			out->places[kept] = PLACE_REGISTER;
			out->return_register = value.base;
		} else if (value_equal(value, value_at_start(facts->kept[kept]))) {
			out->places[kept] = PLACE_REGISTER;
		}
	}
	return is_plausible(state, out);
}

static bool points_into_frame(const struct state *state, struct value value)
{
	return value.kind == VALUE_REGISTER &&
	       value.base == machine_facts[state->machine].stack_pointer;
}

/** Another way here might call alloca(), which only a frame pointer is proof against. */
static unsigned choose_base(const struct state *state)
{
	const struct value *registers = state->registers;
	if (state->machine == MACHINE_ARM64)
		return value_equal(load(state, registers[ARM64_FP]), value_at_start(ARM64_FP))
			       ? ARM64_FP
			       : ARM64_SP;
	// But r7 and r11 more often point to some variable, and move on in a loop.
	if (points_into_frame(state, registers[ARM32_SP]))
		return ARM32_SP;
	return points_into_frame(state, registers[ARM32_R7]) ? ARM32_R7 : ARM32_R11;
}

bool state_rule_at_end(const struct state *state, struct unwind_rule *out)
{
	const struct machine_facts *facts = &machine_facts[state->machine];
	unsigned base = choose_base(state);
	if (!points_into_frame(state, state->registers[base]) ||
	    !rule_init(out, facts, base, -(int64_t)state->registers[base].offset))
		return false;
	for (enum kept kept = 0; kept < KEPT_COUNT; kept++) {
		struct value original = value_at_start(facts->kept[kept]);
		for (unsigned i = state->save_count; i--;) {
			const struct save *save = &state->saves[i];
			if (value_equal(save->content, original) &&
			    points_into_frame(state, save->address))
				place_in_frame(out, kept, save->address.offset);
		}
		bool intact = value_equal(state->registers[facts->kept[kept]], original);
		if (intact && (out->places[kept] == PLACE_LOST || state->released))
			out->places[kept] = PLACE_REGISTER;
	}
	return is_plausible(state, out);
}
