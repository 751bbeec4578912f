#include <elf.h>

#include "tests/unit/host/answer.h"

/** Begins a capture whose one image is for @p machine. Its header has @p key too. */
static void begin(struct draft *draft, uint64_t machine, const char *key, const char *value)
{
	properties_add(&draft->extra, key, value);
	draft_epoch(draft);
	draft_add(draft, BLOCK_IMAGES, image, .id = 1, .kind = IMAGE_ELF, .path = TEXT("/bin/app"),
		  .machine = machine);
}

static void add_stacks(struct draft *draft, enum stack_end root, unsigned count)
{
	draft->next.stack = root;
	draft_samples(draft, "ab", count);
}

static const char *health(struct answer *answer)
{
	draft_end(&answer->draft);
	draft_symbols(&answer->draft, (const char *[]){ "a=alpha", "b=beta", NULL });
	return answer_view(answer, "health", print_json);
}

static void each_reason_has_its_count_and_its_remedy(void **state)
{
	static const struct {
		enum stack_end root;
		const char *count, *remedy;
	} cases[] = {
		{ STACK_END_TOO_DEEP, "\"cut_too_deep\": 3,", "under [cut stack]" },
		{ STACK_END_COPY_FULL, "\"cut_copy_full\": 3,", "raise --stack-size" },
		{ STACK_END_ABSENT_PAGE, "\"cut_absent_page\": 3,",
		  "a larger copy would not help" },
		{ STACK_END_NO_TABLES, "\"cut_no_tables\": 3,", "-fasynchronous-unwind-tables" },
		{ STACK_END_NONSENSE, "\"cut_nonsense\": 3,", "-fasynchronous-unwind-tables" },
		{ STACK_END_OTHER_STACK, "\"cut_signal_stack\": 3,", "SA_ONSTACK" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(answer_deinit) struct answer answer = { 0 };
		begin(&answer.draft, EM_X86_64, "stacks", "auto");
		add_stacks(&answer.draft, STACK_END_COMPLETE, 5);
		add_stacks(&answer.draft, cases[i].root, 3);
		const char *text = health(&answer);
		assert_contains(text, "\"complete_stacks\": 5,");
		assert_contains(text, "\"cut_stacks\": 3,");
		assert_contains(text, cases[i].count);
		assert_contains(text, cases[i].remedy);
		assert_null(strstr(text, "frame-pointer"));
		assert_contains(answer_folded(&answer), "app;[cut stack];alpha;beta 3\n");
	}
}

static void the_remedy_suits_the_image_and_the_settings(void **state)
{
	static const struct {
		enum stack_end root;
		uint64_t machine;
		const char *key, *value, *remedy;
	} cases[] = {
		{ STACK_END_NO_TABLES, EM_ARM, "machine", "aarch64",
		  "-funwind-tables; or build it with -g" },
		{ STACK_END_NO_TABLES, EM_NONE, "machine", "armv7l", "-funwind-tables" },
		{ STACK_END_NO_TABLES, EM_AARCH64, "machine", "aarch64",
		  "-fasynchronous-unwind-tables" },
		{ STACK_END_NONSENSE, EM_386, "machine", "x86_64", "--stacks fp" },
		{ STACK_END_FRAME_POINTERS, EM_X86_64, "stacks", "fp", "-fno-omit-frame-pointer" },
		{ STACK_END_FRAME_POINTERS, EM_X86_64, "stacks", "auto",
		  "-fasynchronous-unwind-tables" },
		{ STACK_END_COPY_FULL, EM_X86_64, "stack_size", "65528", "at the kernel's limit" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(answer_deinit) struct answer answer = { 0 };
		begin(&answer.draft, cases[i].machine, cases[i].key, cases[i].value);
		add_stacks(&answer.draft, cases[i].root, 1);
		assert_contains(health(&answer), cases[i].remedy);
	}
}

static void the_outermost_image_is_blamed(void **state)
{
	AUTO(answer_deinit) struct answer answer = { 0 };
	struct draft *draft = &answer.draft;
	begin(draft, EM_X86_64, "stacks", "auto");
	draft_add(draft, BLOCK_IMAGES, image, .id = 2, .kind = IMAGE_ELF,
		  .path = TEXT("/lib/bare.so"));
	draft_add(draft, BLOCK_LOCATIONS, location, ++draft->locations, 2, 0x40);
	draft->next.stack = STACK_FIRST_ID + draft->stacks++;
	draft_add(draft, BLOCK_STACKS, stack, draft->next.stack, STACK_END_NO_TABLES,
		  draft->locations);
	draft_samples(draft, "ab", 7);
	const char *text = health(&answer);
	assert_contains(text, "7 of 7 stacks end in bare.so, which has no unwind tables");
	assert_null(strstr(text, "end in app"));
}

static void a_rare_reason_is_counted_without_a_finding(void **state)
{
	AUTO(answer_deinit) struct answer answer = { 0 };
	begin(&answer.draft, EM_X86_64, "stacks", "auto");
	add_stacks(&answer.draft, STACK_END_COMPLETE, 100);
	add_stacks(&answer.draft, STACK_END_NONSENSE, 1);
	const char *text = health(&answer);
	assert_contains(text, "\"cut_nonsense\": 1,");
	assert_null(strstr(text, "remedy"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_reason_has_its_count_and_its_remedy),
		cmocka_unit_test(the_remedy_suits_the_image_and_the_settings),
		cmocka_unit_test(the_outermost_image_is_blamed),
		cmocka_unit_test(a_rare_reason_is_counted_without_a_finding),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
