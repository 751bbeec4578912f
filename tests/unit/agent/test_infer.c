/* Rules for short listings. The integration tests compare whole programs with their tables. */
#include <stdio.h>

#include "agent/unwind/infer/code.h"
#include "agent/unwind/infer/infer.h"
#include "protocol/base/macros.h"
#include "tests/unit/unit.h"

#define START 0x10000

struct memory {
	struct code_reader reader;
	size_t size;
	size_t bytes_read;
	uint8_t bytes[8192];
};

/**
 * An instruction, and the rules for it when sampled and when returned to, unless NULL. A rule is
 * its CFA and where the return address is, with a question mark if it is only likely.
 */
struct line {
	uint32_t encoding;
	const char *sampled;
	const char *returned_to;
};

static bool memory_read(struct code_reader *reader, uint64_t elf_vaddr, void *out, size_t size)
{
	struct memory *memory = CONTAINER_OF(reader, struct memory, reader);
	memory->bytes_read += size;
	if (elf_vaddr - START > memory->size || size > memory->size - (elf_vaddr - START))
		return false;
	memcpy(out, memory->bytes + (elf_vaddr - START), size);
	return true;
}

static void append_half(struct memory *memory, uint32_t half)
{
	memory->bytes[memory->size++] = (uint8_t)half;
	memory->bytes[memory->size++] = (uint8_t)(half >> 8);
}

static void append(struct memory *memory, enum instruction_set set, uint32_t encoding)
{
	if (set == SET_THUMB && encoding >> 16)
		append_half(memory, encoding >> 16);
	append_half(memory, encoding);
	if (set != SET_THUMB)
		append_half(memory, encoding >> 16);
}

static void expect(struct memory *memory, enum instruction_set set, struct code_point point,
		   const char *expected)
{
	if (point.is_return && set != SET_A64)
		point.mode = set == SET_THUMB ? MODE_THUMB : MODE_ARM;
	struct unwind_rule rule;
	enum inference inference = infer_rule(set == SET_A64 ? MACHINE_ARM64 : MACHINE_ARM32,
					      &memory->reader, point, &rule);
	char found[64] = "none";
	if (inference != INFERRED_NOTHING) {
		bool saved = rule.places[KEPT_RETURN] == PLACE_FROM_CFA;
		snprintf(found, sizeof(found), "r%d%+d %s%d%s", rule.base, rule.offset,
			 saved ? "c" : "r", saved ? rule.slots[KEPT_RETURN] : rule.return_register,
			 inference == INFERRED_LIKELY ? "?" : "");
	}
	if (strcmp(found, expected) != 0)
		fail_msg("at byte %d: %s, not %s", (int)(point.address - START), found, expected);
}

static void check(enum instruction_set set, const struct line *lines, size_t count)
{
	struct memory memory = { .reader.read = memory_read };
	uint64_t addresses[32];
	for (size_t i = 0; i < count; i++) {
		addresses[i] = START + memory.size;
		append(&memory, set, lines[i].encoding);
	}
	for (size_t i = 0; i < count; i++) {
		struct code_point point = { .address = addresses[i] };
		if (lines[i].sampled)
			expect(&memory, set, point, lines[i].sampled);
		point.is_return = true;
		if (lines[i].returned_to)
			expect(&memory, set, point, lines[i].returned_to);
	}
}

static void every_step_of_a_thumb_frame(void **state)
{
	static const struct line lines[] = {
		{ 0xb510, "r13+0 r14", NULL },		 // push {r4, lr}
		{ 0xed2d8b02, "r13+8 c-4", NULL },	 // vpush {d8}
		{ 0xb084, "r13+16 c-4", NULL },		 // sub sp, #16
		{ 0x4798, "r13+32 c-4", NULL },		 // blx r3
		{ 0xb004, "r13+32 c-4", "r13+32 c-4?" }, // add sp, #16
		{ 0xecbd8b02, "r13+16 c-4", NULL },	 // vpop {d8}
		{ 0xe8bd4010, "r13+8 c-4", NULL },	 // pop.w {r4, lr}
		{ 0x4770, "r13+0 r14", NULL },		 // bx lr
	};
	check(SET_THUMB, lines, ARRAY_SIZE(lines));
}

static void an_it_block_runs_whole_or_not_at_all(void **state)
{
	static const struct line lines[] = {
		{ 0x2800, "r13+16 c-4", NULL }, // cmp r0, #0
		{ 0xbf04, "r13+16 c-4", NULL }, // itt eq
		{ 0xb002, NULL, NULL },		// addeq sp, #8
		{ 0xbd10, NULL, NULL },		// popeq {r4, pc}
		{ 0xe7fe, "none", NULL },	// b .
	};
	check(SET_THUMB, lines, ARRAY_SIZE(lines));
}

static void alloca_needs_the_frame_pointer(void **state)
{
	static const struct line lines[] = {
		{ 0xb580, "r13+0 r14", NULL },	     // push {r7, lr}
		{ 0xaf00, "r13+8 c-4", NULL },	     // add r7, sp, #0
		{ 0xebad0d00, "r7+8 c-4", NULL },    // sub.w sp, sp, r0
		{ 0x4798, NULL, NULL },		     // blx r3
		{ 0x46bd, "r7+8 c-4", "r7+8 c-4?" }, // mov sp, r7
		{ 0xbd80, "r13+8 c-4", NULL },	     // pop {r7, pc}
	};
	check(SET_THUMB, lines, ARRAY_SIZE(lines));
}

static void the_next_function_is_not_taken_for_the_rest(void **state)
{
	static const struct line lines[] = {
		{ 0xb40c, "r13+0 r14?", NULL },		 // push {r2, r3}
		{ 0xb510, "r13+8 r14?", NULL },		 // push {r4, lr}
		{ 0x4798, "r13+16 c-12?", NULL },	 // blx r3
		{ 0xb570, "r13+0 r14", "r13+16 c-12?" }, // push {r4, r5, r6, lr}
		{ 0xbd70, NULL, NULL },			 // pop {r4, r5, r6, pc}
	};
	check(SET_THUMB, lines, ARRAY_SIZE(lines));
}

static void literals_are_not_instructions(void **state)
{
	// The first literal reads as pop {r4, pc}, and the second as push {r4, lr}.
	static const struct line lines[] = {
		{ 0xb570, NULL, NULL },		     // push {r4, r5, r6, lr}
		{ 0x4801, NULL, NULL },		     // ldr r0, [pc, #4]
		{ 0x4901, NULL, NULL },		     // ldr r1, [pc, #4]
		{ 0x4798, "r13+16 c-4?", NULL },     // blx r3
		{ 0xbd100001, NULL, "r13+16 c-4?" }, // .word 0x0001bd10
		{ 0xb5100001, NULL, NULL },	     // .word 0x0001b510
		{ 0x4798, NULL, NULL },		     // blx r3
		{ 0xe7fe, NULL, "r13+16 c-4?" },     // b .
	};
	check(SET_THUMB, lines, ARRAY_SIZE(lines));
}

static void a_switch_is_followed_into_a_case(void **state)
{
	static const struct line lines[] = {
		{ 0xe8dff000, "r13+8 c-4", NULL }, // tbb [pc, r0]
		{ 0x0201, NULL, NULL },		   // .short 0x0201
		{ 0xbd10, NULL, NULL },		   // pop {r4, pc}
		{ 0xbd10, NULL, NULL },		   // pop {r4, pc}
	};
	check(SET_THUMB, lines, ARRAY_SIZE(lines));
}

static void a32_conditions_and_large_frames(void **state)
{
	static const struct line lines[] = {
		{ 0xe92d4010, "r13+0 r14", NULL },    // push {r4, lr}
		{ 0xe24dda01, "r13+8 c-4", NULL },    // sub sp, sp, #4096
		{ 0xe3500000, "r13+4104 c-4", NULL }, // cmp r0, #0
		{ 0x128dda01, "r13+4104 c-4", NULL }, // addne sp, sp, #4096
		{ 0x18bd8010, NULL, NULL },	      // popne {r4, pc}
		{ 0xe3013000, "r13+4104 c-4", NULL }, // movw r3, #4096
		{ 0xe08dd003, NULL, NULL },	      // add sp, sp, r3
		{ 0xe8bd8010, "r13+8 c-4", NULL },    // pop {r4, pc}
	};
	check(SET_A32, lines, ARRAY_SIZE(lines));
}

static void a_plt_stub_returns_through_the_link_register(void **state)
{
	static const struct line lines[] = {
		{ 0xe28fc000, "r13+0 r14", NULL }, // add ip, pc, #0
		{ 0xe28cca01, "r13+0 r14", NULL }, // add ip, ip, #4096
		{ 0xe5bcf010, "r13+0 r14", NULL }, // ldr pc, [ip, #16]!
	};
	check(SET_A32, lines, ARRAY_SIZE(lines));
}

static void a_signed_a64_frame_and_a_tail_call(void **state)
{
	static const struct line lines[] = {
		{ 0xd503233f, "r31+0 r30", NULL },	       // paciasp
		{ 0xa9be7bfd, "r31+0 r30", NULL },	       // stp x29, x30, [sp, #-32]!
		{ 0xd63f0020, "r31+32 c-24", NULL },	       // blr x1
		{ 0xa8c27bfd, "r31+32 c-24", "r31+32 c-24?" }, // ldp x29, x30, [sp], #32
		{ 0xd50323bf, "r31+0 r30", NULL },	       // autiasp
		{ 0x14000002, "r31+0 r30", NULL },	       // b 1f
		{ 0xd4200000, NULL, NULL },		       // brk #0
		{ 0xf9400611, "r31+0 r30", NULL },	       // 1: ldr x17, [x16, #8]
		{ 0x91002210, NULL, NULL },		       // add x16, x16, #8
		{ 0xd61f0220, "r31+0 r30", NULL },	       // br x17
	};
	check(SET_A64, lines, ARRAY_SIZE(lines));
}

static void a_computed_goto_is_no_tail_call(void **state)
{
	static const struct line lines[] = {
		{ 0xd10103ff, NULL, NULL },	      // sub sp, sp, #64
		{ 0xa9017bfd, NULL, NULL },	      // stp x29, x30, [sp, #16]
		{ 0xf9400011, "r31+64 c-40?", NULL }, // ldr x17, [x0]
		{ 0xd61f0220, "r31+64 c-40?", NULL }, // br x17
		{ 0xf9400402, "r31+64 c-40?", NULL }, // ldr x2, [x0, #8]
		{ 0xd61f0040, NULL, NULL },	      // br x2
	};
	check(SET_A64, lines, ARRAY_SIZE(lines));
}

static void a_function_that_never_returns(void **state)
{
	static const struct line lines[] = {
		{ 0xa9bd7bfd, "r31+0 r30?", NULL },		// stp x29, x30, [sp, #-48]!
		{ 0x910003fd, "r31+48 c-40?", NULL },		// mov x29, sp
		{ 0xd63f0260, "r29+48 c-40?", NULL },		// 1: blr x19
		{ 0x17ffffff, "r29+48 c-40?", "r29+48 c-40?" }, // b 1b
	};
	check(SET_A64, lines, ARRAY_SIZE(lines));
}

static void check_random_place(struct memory *memory, uint64_t random, unsigned *found)
{
	enum machine machine = random >> 32 & 1 ? MACHINE_ARM64 : MACHINE_ARM32;
	const struct machine_facts *facts = &machine_facts[machine];
	struct code_point point = { START + random % memory->size / 2 * 2, random >> 33 & 1,
				    (uint8_t)((random >> 34) % 3) };
	struct unwind_rule rule;
	if (infer_rule(machine, &memory->reader, point, &rule) == INFERRED_NOTHING)
		return;
	++*found;
	assert_int_equal(rule.kind, RULE_FRAME);
	assert_true(rule.base < REGISTER_COUNT && rule.return_register < REGISTER_COUNT);
	assert_true(rule.offset >= 0 && rule.offset % facts->word_size == 0);
	if (point.is_return) {
		assert_int_equal(rule.places[KEPT_RETURN], PLACE_FROM_CFA);
		assert_true(rule.base == facts->stack_pointer ||
			    memchr(facts->kept + KEPT_FRAME, rule.base, KEPT_COUNT - KEPT_FRAME));
	}
}

static void random_bytes_give_sound_rules_or_none(void **state)
{
	uint64_t seed = 1;
	unsigned found = 0;
	for (int round = 0; round < 50; round++) {
		struct memory memory = { .reader.read = memory_read };
		while (memory.size < sizeof(memory.bytes))
			append_half(&memory, (uint32_t)unit_random(&seed));
		for (int i = 0; i < 200; i++)
			check_random_place(&memory, unit_random(&seed), &found);
	}
	assert_true(found > 0);
}

static void work_is_bounded_when_every_call_asks_for_a_search(void **state)
{
	struct memory memory = { .reader.read = memory_read };
	while (memory.size < sizeof(memory.bytes))
		append(&memory, SET_A32, 0x012fff33); // blxeq r3, which might also be a literal
	expect(&memory, SET_A32, (struct code_point){ START + 4, true, MODE_ARM }, "none");
	assert_true(memory.bytes_read < MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_step_of_a_thumb_frame),
		cmocka_unit_test(an_it_block_runs_whole_or_not_at_all),
		cmocka_unit_test(alloca_needs_the_frame_pointer),
		cmocka_unit_test(the_next_function_is_not_taken_for_the_rest),
		cmocka_unit_test(literals_are_not_instructions),
		cmocka_unit_test(a_switch_is_followed_into_a_case),
		cmocka_unit_test(a32_conditions_and_large_frames),
		cmocka_unit_test(a_plt_stub_returns_through_the_link_register),
		cmocka_unit_test(a_signed_a64_frame_and_a_tail_call),
		cmocka_unit_test(a_computed_goto_is_no_tail_call),
		cmocka_unit_test(a_function_that_never_returns),
		cmocka_unit_test(random_bytes_give_sound_rules_or_none),
		cmocka_unit_test(work_is_bounded_when_every_call_asks_for_a_search),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
