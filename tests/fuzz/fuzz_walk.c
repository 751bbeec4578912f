/* Junk registers, rules and stacks. The input is a struct junk, and then the stack. */
#include "agent/unwind/walk.h"
#include "tests/fuzz/fuzz.h"

struct junk {
	uint8_t machine, stack_is_full;
	uint64_t pc, registers[REGISTER_COUNT];
	struct unwind_rule rules[8];
};

static struct junk junk;

static const struct unwind_rule *find(struct rule_finder *finder, enum machine machine,
				      struct code_point point)
{
	(void)finder, (void)machine;
	size_t number = point.address / 4 % (ARRAY_SIZE(junk.rules) + 1);
	return number < ARRAY_SIZE(junk.rules) ? &junk.rules[number] : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < sizeof(junk))
		return 0;
	memcpy(&junk, data, sizeof(junk));
	for (size_t i = 0; i < ARRAY_SIZE(junk.rules);
	     i++) { // No worse than fuzz_check_rule() allows.
		junk.rules[i].kind %= RULE_BAD + 1;
		junk.rules[i].base %= REGISTER_COUNT;
		junk.rules[i].return_register %= REGISTER_COUNT;
	}
	struct thread_state state = { .machine = junk.machine % MACHINE_COUNT,
				      .pc = junk.pc,
				      .stack = bytes_make(data + sizeof(junk), size - sizeof(junk)),
				      .stack_is_full = junk.stack_is_full,
				      .address_mask = UINT64_MAX >> 16 };
	memcpy(state.registers, junk.registers, sizeof(state.registers));
	struct frames frames;
	walk_stack(&state, &(struct rule_finder){ find }, &frames);
	fuzz_require(frames.count <= STACK_MAX_DEPTH && frames.end < STACK_FIRST_ID);
	return 0;
}
