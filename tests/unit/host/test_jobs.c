/* The jobs of custom activity maps, from steps that come in any order. */
#include "tests/unit/host/draft_notes.h"

#define LASTS(ms) .duration_ns = ((ms)*NS_PER_MS)

static void steps_are_joined_in_any_order(void **state)
{
	AUTO(answer_deinit) struct answer answer = { 0 };
	struct draft *draft = &answer.draft;
	draft_epoch(draft);
	draft_job(draft, 7, STOP, 1, "");
	draft_job(draft, 1, DEPENDENCIES, 1, "", .dependencies = TEXT("\x09\x03"));
	draft_job(draft, 4, DEPENDENCIES, 1, "", .dependencies = TEXT("\x03"),
		  .primary_dependency = 1);
	draft_job(draft, 2, START, 1, "joined", .color = 0x00ff001b);
	draft_job(draft, 3, STOP, 2, "");
	draft_job(draft, 4, START, 3, "open");
	draft_job(draft, 5, STOP, 3, "", .view = 1);
	draft_job(draft, 6, STOP, 3, "", .owner = 1000);
	draft_job(draft, (uint64_t)-2, WHOLE, 4, "early", LASTS(1));
	draft_job(draft, 50, WHOLE, 5, "late", LASTS(1));
	draft_end_at(draft, 10);
	assert_picks(&answer, "jobs",
		     "job_id name state start_ns duration_ns end_ns color primary_dependency "
		     "dependencies",
		     "4 early done -2 1 -1 - - \n"
		     "1 joined done 2 5 7 #00ff00 0 0 3 9\n"
		     "2 - no-start - - 3 - - \n"
		     "3 open open 4 - - - - \n"
		     "3 - no-start - - 5 - - \n"
		     "3 - no-start - - 6 - - \n"
		     "5 late done 50 1 51 - - \n");
	assert_contains(answer_view(&answer, "jobs", print_text), "\n-0.002000s   1.00 ms  100");
	assert_contains(answer_rows(&answer, "jobs"), "-2000000,1000000,-1000000,");
	answer_within(&answer, 7, 20);
	assert_picks(&answer, "jobs", "name", "open\n");
	answer.options.filter.pid = (struct filter_number){ true, 5 };
	assert_picks(&answer, "jobs", "name", "");
	assert_contains(buffer_string(&answer.notes), "matches the filter");
}

static void an_id_may_be_used_again(void **state)
{
	AUTO(answer_deinit) struct answer answer = { 0 };
	struct draft *draft = &answer.draft;
	draft_epoch(draft);
	draft_task(draft, 2, 200, "twin");
	draft_job(draft, 0, START, 1, "unstopped");
	draft_job(draft, 1, START, 1, "first");
	draft_job(draft, 3, STOP, 1, "");
	draft_job(draft, 3, START, 1, "second");
	draft_job(draft, 3, DEPENDENCIES, 1, "", .dependencies = TEXT("\x08"));
	draft_job(draft, 6, STOP, 1, "");
	draft_job(draft, 8, START, 1, "instant");
	draft_job(draft, 8, STOP, 1, "");
	draft_job(draft, 9, START, 1, "handed-over");
	draft->next.thread = 2;
	draft_job(draft, 2, START, 1, "twin");
	draft_job(draft, 7, STOP, 1, "");
	draft_job(draft, 11, STOP, 1, "");
	draft_end_at(draft, 20);
	assert_picks(&answer, "jobs", "name pid duration_ns dependencies",
		     "unstopped 100 - \nfirst 100 2 \ntwin 200 5 \nsecond 100 3 8\n"
		     "instant 100 0 \nhanded-over 100 2 \n");
}

static void tracks_have_paths_whatever_their_parents_are(void **state)
{
	AUTO(answer_deinit) struct answer answer = { 0 };
	struct draft *draft = &answer.draft;
	const uint64_t tracks[] = { 2, 3, 5, 6, 100 };
	draft_epoch(draft);
	for (uint64_t i = 0; i < ARRAY_SIZE(tracks); i++)
		draft_job(draft, i, WHOLE, i, "", .view = 42, .track = tracks[i]);
	draft_label(draft, TRACK, "Child", .view = 42, .number = 2, .parent = 1);
	draft_label(draft, TRACK, "Root", .view = 42, .number = 1, .parent = NO_PARENT);
	draft_label(draft, TRACK, "Hen", .view = 42, .number = 3, .parent = 4);
	draft_label(draft, TRACK, "Egg", .view = 42, .number = 4, .parent = 3);
	draft_label(draft, TRACK, "Orphan", .view = 42, .number = 5, .parent = 9);
	draft_label(draft, TRACK, "Foreign", .owner = 1, .view = 42, .number = 6);
	for (uint64_t number = 100; number < 1000; number++)
		draft_label(draft, TRACK, "x", .view = 42, .number = number, .parent = number + 1);
	draft_label(draft, VIEW, "Map", .view = 42);
	assert_picks(&answer, "jobs", "view track track_path",
		     "Map Child Root/Child\nMap Hen .../Egg/Hen\nMap Orphan 9/Orphan\nMap - 6\n"
		     "Map x .../x/x/x/x/x/x/x/x/x/x/x/x/x/x/x/x\n");
}

static void regions_keep_the_jobs_that_overlap_them(void **state)
{
	AUTO(answer_deinit) struct answer answer = { .options.filter.during = "frame" };
	struct draft *draft = &answer.draft;
	draft_epoch(draft);
	draft_task(draft, 2, 200, "other");
	draft_region_at(draft, 2, 4, "frame");
	draft_region_at(draft, 8, 9, "frame");
	draft_job(draft, 1, WHOLE, 1, "into", LASTS(2));
	draft_job(draft, 4, WHOLE, 2, "between", LASTS(4));
	draft_job(draft, 5, START, 3, "open");
	draft->next.thread = 2;
	draft_job(draft, 3, WHOLE, 4, "other");
	draft_end_at(draft, 10);
	assert_picks(&answer, "jobs", "name", "into\nopen\n");
	answer.options.filter.all_threads = true;
	assert_picks(&answer, "jobs", "name", "into\nother\nopen\n");
}

static void a_list_that_makes_no_sense_is_damage(void **state)
{
	AUTO(draft_deinit) struct draft draft = { 0 };
	draft_epoch(&draft);
	draft_job(&draft, 1, WHOLE, 1, "endless", .duration_ns = UINT64_MAX);
	draft_job(&draft, 1, WHOLE, 2, "bad", .dependencies = TEXT("\x01\x80"));
	AUTO_DESTROY(store) struct store *store = draft_open(&draft);
	assert_contains(store->damage.cause, "not a list of jobs");
	assert_int_equal(store->job_steps.count, 1);
	assert_int_equal(store->job_steps.items->duration_ns, UINT64_MAX - AT_MS(1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steps_are_joined_in_any_order),
		cmocka_unit_test(an_id_may_be_used_again),
		cmocka_unit_test(tracks_have_paths_whatever_their_parents_are),
		cmocka_unit_test(regions_keep_the_jobs_that_overlap_them),
		cmocka_unit_test(a_list_that_makes_no_sense_is_damage),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
