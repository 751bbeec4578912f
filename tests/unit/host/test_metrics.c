/* Counters per function, and streams whose samples differ in weight. */
#include "tests/unit/host/draft_counters.h"

#define draft_stream(draft, id, event, kind) \
	draft_add(draft, BLOCK_STREAMS, stream, id, TEXT(event), TEXT("events"), 0, kind)

static void draft_weighted(struct draft *draft, uint64_t stream, const char *path, unsigned count,
			   uint64_t weight)
{
	draft->next.stream = stream;
	draft->next.weight = weight;
	draft_samples(draft, path, count);
}

static void finish(struct draft *draft)
{
	draft_end_at(draft, 1000);
	draft_symbols(draft,
		      (const char *const[]){ "m=main", "a=alpha", "b=beta", "r=rare", NULL });
}

static void draft_cycles_and_instructions(struct draft *draft)
{
	draft_epoch(draft);
	draft_stream(draft, 2, "CPU_CYCLES", STREAM_SAMPLES);
	draft_stream(draft, 3, "r08", STREAM_OF_COUNTER);
	draft_counter(draft, 1, "r08", .aliases = TEXT("instructions INST_RETIRED"));
	draft_samples(draft, "ma", 2);
	draft_samples(draft, "mb", 1);
	draft_weighted(draft, 2, "ma", 20, 10);
	draft_weighted(draft, 2, "mb", 20, 30);
	draft_weighted(draft, 2, "mr", 1, 8);
	draft->next.stack = STACK_END_NOT_TAKEN;
	draft_weighted(draft, 3, "a", 20, 25);
	draft_weighted(draft, 3, "b", 30, 10);
	draft_weighted(draft, 3, "r", 20, 1);
}

static void streams_give_columns_and_ipc(void **state)
{
	AUTO(answer_deinit) struct answer answer = { 0 };
	draft_cycles_and_instructions(&answer.draft);
	finish(&answer.draft);
	assert_picks(&answer, "functions",
		     "function self CPU_CYCLES CPU_CYCLES_total r08 r08_total ipc",
		     "alpha 2 200 200 500 - 2.5\nbeta 1 600 600 300 - 0.5\n"
		     "main 0 0 808 0 - -\nrare 0 8 8 20 - -\n");
	answer.options = (struct query_options){ .sort = "cpu_cycles", .top = 1 };
	assert_string_equal(answer_view(&answer, "functions", print_text),
			    "3 samples of cpu-clock in a.gcap\n\n"
			    "    Self     Total  Image  CPU_CYCLES  r08    ipc  Function\n"
			    " 33.3% 1   33.3% 1  app           600  300  0.500  beta\n"
			    "... and 3 more; --top 0 shows all\n");
	answer.options.sort = "stalls";
	assert_fails(answer_try(&answer, "functions", print_csv), "address, CPU_CYCLES, ");

	answer.options = (struct query_options){ .sort = "both" };
	answer_choose(&answer, "cpi=1/$twice", "twice=2*$r08/$cycles", "both=$r08+$cycles");
	assert_picks(&answer, "functions", "function cpi both",
		     "beta 1 900\nalpha 0.2 700\nrare - 28\nmain - 0\n");
}

static void a_multiplexed_counter_is_scaled_up(void **state)
{
	AUTO(answer_deinit) struct answer answer = { .options.top = 1 };
	draft_cycles_and_instructions(&answer.draft);
	draft_delta(&answer.draft, 1, 0, 1000, 1640, .missed = VALUE_ALL_MISSED / 2);
	finish(&answer.draft);
	assert_picks(&answer, "functions", "CPU_CYCLES r08 ipc", "200 1000 5\n");
	assert_contains(buffer_string(&answer.notes), "r08 was multiplexed");
}

static void an_event_is_found_by_any_name(void **state)
{
	AUTO(answer_deinit) struct answer answer = { .options.filter.event = "inst_retired" };
	draft_cycles_and_instructions(&answer.draft);
	finish(&answer.draft);
	assert_picks(&answer, "processes", "samples weight", "70 820\n");
	answer.options.filter.event = "Cycles";
	assert_picks(&answer, "processes", "samples weight", "41 808\n");
}

static void a_capture_cannot_name_a_column_at_will(void **state)
{
	AUTO(answer_deinit) struct answer answer = { 0 };
	struct draft *draft = &answer.draft;
	draft_epoch(draft);
	draft_stream(draft, 2, "self", STREAM_OF_COUNTER);
	draft_stream(draft, 3, "=\"a\",\n", STREAM_OF_COUNTER);
	draft_stream(draft, 4, "self", STREAM_OF_COUNTER);
	draft_samples(draft, "a", 1);
	finish(draft);
	assert_contains(
		answer_view(&answer, "functions", print_csv),
		",address,counter:self,self_total,\"'=\"\"a\"\",\\n\",\"'=\"\"a\"\",\\n_total\","
		"counter:counter:self,counter:self_total\n");
	assert_contains(answer_view(&answer, "functions", print_json),
			", \"=\\\"a\\\",\\\\n\": null, ");
}

static void samples_that_differ_go_by_weight(void **state)
{
	AUTO(answer_deinit) struct answer answer = { 0 };
	struct draft *draft = &answer.draft;
	draft_epoch(draft);
	draft_stream(draft, 1, "misses", STREAM_OF_COUNTER);
	draft_stream(draft, 2, "faults", STREAM_SAMPLES);
	draft_task(draft, 2, 200, "heavy");
	draft_weighted(draft, 2, "ma", 3, 500);
	draft->next.thread = 2;
	draft_weighted(draft, 2, "mb", 1, 4500);
	finish(draft);
	assert_picks(&answer, "functions", "function self", "beta 1\nalpha 3\nmain 0\n");
	assert_picks(&answer, "lines", "function", "beta\nalpha\n");
	assert_picks(&answer, "threads", "name", "heavy\napp\n");
	assert_string_equal(answer_view(&answer, "processes", print_text),
			    "4 samples of faults, which weigh 6.00 k, in a.gcap\n\n"
			    "      Samples  Pid  Started  Ended  Process\n"
			    " 75.0% 4.50 k  200        -      -  heavy\n"
			    " 25.0% 1.50 k  100        -      -  app\n");
	assert_string_equal(answer_folded(&answer), "app;main;alpha 1500\nheavy;main;beta 4500\n");
	answer.options.measure = MEASURE_SAMPLES;
	assert_string_equal(answer_folded(&answer), "app;main;alpha 3\nheavy;main;beta 1\n");
	answer.options.top = 2;
	assert_picks(&answer, "tree", "function", "main\nbeta\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(streams_give_columns_and_ipc),
		cmocka_unit_test(a_multiplexed_counter_is_scaled_up),
		cmocka_unit_test(an_event_is_found_by_any_name),
		cmocka_unit_test(a_capture_cannot_name_a_column_at_will),
		cmocka_unit_test(samples_that_differ_go_by_weight),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
