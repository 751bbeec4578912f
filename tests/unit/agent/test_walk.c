#include "agent/unwind/walk.h"
#include "tests/unit/unit.h"

/* Code is at 0x1000 to 0x8fff, with one rule for each 0x1000 of it. */
#define CODE(number) (0x1010 + 0x1000 * (uint64_t)(number))
#define STACK 0x7f0000

#define ENTRY ((struct unwind_rule){ .kind = RULE_ENTRY })
#define NO_RULE ((struct unwind_rule){ .kind = RULE_NONE })

struct program {
	struct rule_finder finder;
	struct unwind_rule rules[8];
	struct thread_state state;
	struct frames frames;
};

static const struct unwind_rule *find(struct rule_finder *finder, enum machine machine,
				      struct code_point point)
{
	struct program *program = CONTAINER_OF(finder, struct program, finder);
	uint64_t number = (point.address - point.is_return) / 0x1000 - 1;
	return number < ARRAY_SIZE(program->rules) ? &program->rules[number] : NULL;
}

static struct program make_program(enum machine machine, const void *stack, size_t size)
{
	struct program program = { .finder.find = find,
				   .state = { .machine = machine,
					      .pc = CODE(0),
					      .stack = bytes_make(stack, size),
					      .address_mask = UINT64_MAX >> 16 } };
	program.state.registers[machine_facts[machine].stack_pointer] = STACK;
	return program;
}

static struct unwind_rule frame(uint8_t base, int32_t size, int32_t return_slot)
{
	return (struct unwind_rule){ .kind = RULE_FRAME,
				     .base = base,
				     .offset = size,
				     .places = { PLACE_FROM_CFA },
				     .slots = { return_slot } };
}

static void assert_walk(struct program program, enum stack_end end, size_t count,
			const uint64_t *addresses)
{
	walk_stack(&program.state, &program.finder, &program.frames);
	assert_int_equal(program.frames.end, end);
	assert_int_equal(program.frames.count, count);
	if (addresses)
		assert_memory_equal(program.frames.addresses, addresses,
				    count * sizeof(*addresses));
}

static void each_way_to_end_has_its_reason(void **state)
{
	uint64_t stack[] = { 0, CODE(1), 7, 7, CODE(2) };
	struct program program = make_program(MACHINE_X86_64, stack, sizeof(stack));
	program.rules[0] = frame(X86_64_RSP, 16, -8);
	program.rules[1] = frame(X86_64_RSP, 24, -8);
	program.rules[2] = ENTRY;
	assert_walk(program, STACK_END_COMPLETE, 3, (uint64_t[]){ CODE(0), CODE(1), CODE(2) });

	program.rules[2] = NO_RULE;
	assert_walk(program, STACK_END_NO_TABLES, 3, NULL);
	stack[4] = 0x5ec2e7;
	assert_walk(program, STACK_END_NONSENSE, 2, NULL);
	program.state.stack.size--;
	assert_walk(program, STACK_END_ABSENT_PAGE, 2, NULL);
	program.state.stack_is_full = true;
	assert_walk(program, STACK_END_COPY_FULL, 2, NULL);
}

static void a_rule_that_goes_nowhere_is_nonsense(void **state)
{
	uint64_t stack[] = { CODE(1), CODE(1) };
	struct program program = make_program(MACHINE_X86_64, stack, sizeof(stack));
	program.rules[0] = frame(X86_64_RSP, 8, -8);
	program.rules[1] = frame(X86_64_RSP, 0, 0);
	assert_walk(program, STACK_END_NONSENSE, 2, NULL);
	program.rules[1] = frame(0, 8, -8); // rax means nothing in a caller
	program.state.registers[0] = STACK + 8;
	assert_walk(program, STACK_END_NONSENSE, 2, NULL);
}

static void recursion_stops_at_the_limit(void **state)
{
	static uint64_t stack[2 * STACK_MAX_DEPTH];
	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		stack[i] = CODE(0);
	struct program program = make_program(MACHINE_X86_64, stack, sizeof(stack));
	program.rules[0] = frame(X86_64_RSP, 8, -8);
	assert_walk(program, STACK_END_TOO_DEEP, STACK_MAX_DEPTH, NULL);
}

static void arm64_loses_its_signatures_and_finds_sp_after_a_frame_pointer(void **state)
{
	uint64_t signature = UINT64_C(0x0037) << 48;
	// Code 1 has no rule, and two words more than its record. Code 2's rule is in terms of sp.
	uint64_t stack[] = { STACK + 32, CODE(2) | signature, 7, 7, 0, CODE(3) | signature };
	struct program program = make_program(MACHINE_ARM64, stack, sizeof(stack));
	program.state.registers[ARM64_LR] = CODE(1) | signature;
	program.state.registers[ARM64_FP] = STACK;
	program.rules[0] = (struct unwind_rule){ .kind = RULE_FRAME,
						 .base = ARM64_SP,
						 .return_register = ARM64_LR };
	program.rules[2] = frame(ARM64_SP, 16, -8);
	program.rules[2].places[KEPT_FRAME] = PLACE_FROM_CFA;
	program.rules[2].slots[KEPT_FRAME] = -16;
	program.rules[3] = ENTRY;
	assert_walk(program, STACK_END_COMPLETE, 4,
		    (uint64_t[]){ CODE(0), CODE(1), CODE(2), CODE(3) });
}

static void an_arm32_signal_brings_back_the_link_register(void **state)
{
	enum {
		REGISTERS = 1 + 8
	};
	uint32_t stack[REGISTERS + 17] = { CODE(1) | 1 };
	stack[REGISTERS + ARM32_SP] = STACK + sizeof(stack);
	stack[REGISTERS + ARM32_LR] = CODE(3) | 1;
	stack[REGISTERS + ARM32_PC] = CODE(2);
	struct program program = make_program(MACHINE_ARM32, stack, sizeof(stack));
	program.rules[0] = frame(ARM32_SP, 4, -4);
	program.rules[1] = (struct unwind_rule){ .kind = RULE_SIGNAL, .offset = 32 };
	program.rules[2] = (struct unwind_rule){ .kind = RULE_FRAME,
						 .base = ARM32_SP,
						 .return_register = ARM32_LR };
	program.rules[3] = ENTRY;
	assert_walk(program, STACK_END_COMPLETE, 4,
		    (uint64_t[]){ CODE(0), CODE(1) + 1, CODE(2) + 1, CODE(3) });

	stack[REGISTERS + ARM32_SP] = STACK + 0x100000;
	program.rules[3] = frame(ARM32_SP, 4, -4);
	assert_walk(program, STACK_END_OTHER_STACK, 4, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_way_to_end_has_its_reason),
		cmocka_unit_test(a_rule_that_goes_nowhere_is_nonsense),
		cmocka_unit_test(recursion_stops_at_the_limit),
		cmocka_unit_test(arm64_loses_its_signatures_and_finds_sp_after_a_frame_pointer),
		cmocka_unit_test(an_arm32_signal_brings_back_the_link_register),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
