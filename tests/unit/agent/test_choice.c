#include "agent/counters/choice.h"
#include "protocol/format/block.h"
#include "tests/unit/unit.h"

static const struct counter_spec faults = { .name = "page-faults",
					    .aliases = "faults ARM*_faults",
					    .traits = COUNTER_BY_DEFAULT };
static const struct counter_spec fan = { .name = "hwmon-fan" }, volts = { .name = "hwmon-volts" };

/** A choice, and what its capture says: a line for each counter and finding. */
struct bench {
	struct sink sink;
	struct settings settings;
	struct catalog catalog;
	struct recorder *recorder;
	struct choice *choice;
	struct frame_codec codec;
	struct buffer said;
};

#define SHOWN(bytes) (int)(bytes).size, (bytes).size ? (const char *)(bytes).data : ""

static struct error *read_record(void *context, enum block_type type, const union record *record)
{
	struct buffer *said = context;
	if (type == BLOCK_COUNTERS)
		buffer_printf(said, "%.*s [%.*s] %.*s\n", SHOWN(record->counter.name),
			      SHOWN(record->counter.aliases), SHOWN(record->counter.problem));
	else if (type == BLOCK_FINDINGS)
		buffer_printf(said, "! %.*s\n", SHOWN(record->finding.message));
	return NULL;
}

static struct error *read_frame(struct sink *sink, struct bytes bytes)
{
	struct bench *bench = CONTAINER_OF(sink, struct bench, sink);
	struct frame frame;
	struct bytes payload;
	assert_int_equal(frame_parse(bytes, &frame), FRAME_WHOLE);
	TRY(frame_unpack(&bench->codec, &frame, &payload));
	return frame.type == FRAME_DATA ? block_read_all(payload, read_record, &bench->said) : NULL;
}

static void bench_init(struct bench *bench, const char *key, const char *names)
{
	*bench = (struct bench){ .sink.write = read_frame };
	const struct counter_spec derived[] = { { .name = "share",
						  .formula = "${hwmon-fan} / $faults" },
						{ .name = "percent", .formula = "100 * $share" } };
	for (size_t i = 0; i < ARRAY_SIZE(derived); i++)
		assert_true(vector_append(&bench->catalog.events,
					  ((struct catalog_event){ .spec = derived[i] })));
	assert_ok(settings_set(&bench->settings, key, names));
	assert_ok(recorder_create(&bench->sink, NULL, &bench->recorder));
	assert_ok(
		choice_create(&bench->settings, &bench->catalog, bench->recorder, &bench->choice));
}

static void bench_deinit(struct bench *bench)
{
	choice_destroy(bench->choice);
	recorder_destroy(bench->recorder);
	catalog_deinit(&bench->catalog);
	settings_deinit(&bench->settings);
	frame_codec_deinit(&bench->codec);
	buffer_deinit(&bench->said);
}

static void offer_all(struct bench *bench)
{
	const struct counter_spec *specs[] = { &faults, &fan, &volts };
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		if (choice_wants(bench->choice, specs[i]))
			choice_define(bench->choice, specs[i]);
	}
}

static void assert_says(struct bench *bench, const char *expected)
{
	assert_ok(choice_finish(bench->choice));
	assert_ok(recorder_begin(bench->recorder, &(struct properties){ 0 }, 0));
	assert_string_equal(buffer_string(&bench->said), expected);
}

static void assert_choice(const char *key, const char *names, const char *expected)
{
	AUTO(bench_deinit) struct bench bench;
	bench_init(&bench, key, names);
	offer_all(&bench);
	offer_all(&bench); // as a later source would
	assert_says(&bench, expected);
}

static void names_add_to_the_usual_counters_unless_those_are_declined(void **state)
{
	assert_choice("counter", "HWMON-fan", "page-faults [faults ARM*_faults] \nHWMON-fan [] \n");
	assert_choice("counter", "none, hwmon-*", "hwmon-fan [] \nhwmon-volts [] \n");
}

static void a_counter_takes_the_first_name_that_it_was_asked_by(void **state)
{
	assert_choice("counter", "ARMv8_faults,faults",
		      "ARMv8_faults [page-faults faults ARM*_faults] \n");
}

static void a_derived_counter_brings_in_its_inputs_and_theirs(void **state)
{
	assert_choice("counter", "none,percent",
		      "percent [] \nshare [] \nfaults [page-faults faults ARM*_faults] \n"
		      "hwmon-fan [] \n");
}

static void a_refusal_stands_only_if_nobody_steps_in(void **state)
{
	AUTO(bench_deinit) struct bench bench;
	bench_init(&bench, "counter", "hwmon-fan,hwmon-volts");
	choice_refuse(bench.choice, &faults, NULL, "no %s", "/proc");
	choice_refuse(bench.choice, &fan, NULL, "no fan");
	choice_refuse(bench.choice, &volts, NULL, "no driver");
	choice_define(bench.choice, &volts);
	assert_says(&bench, "! hwmon-fan is not counted: no fan\nhwmon-volts [] \n"
			    "page-faults [faults ARM*_faults] no /proc\nhwmon-fan [] no fan\n");
}

static void an_unknown_name_is_an_error_or_in_gators_manner_a_finding(void **state)
{
	assert_choice("optional_counter", "fna",
		      "! fna is not counted: no counter has that name\n"
		      "page-faults [faults ARM*_faults] \n");
	AUTO(bench_deinit) struct bench bench;
	bench_init(&bench, "counter", "fna");
	offer_all(&bench);
	assert_fails(choice_finish(bench.choice), "there is no counter 'fna'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_add_to_the_usual_counters_unless_those_are_declined),
		cmocka_unit_test(a_counter_takes_the_first_name_that_it_was_asked_by),
		cmocka_unit_test(a_derived_counter_brings_in_its_inputs_and_theirs),
		cmocka_unit_test(a_refusal_stands_only_if_nobody_steps_in),
		cmocka_unit_test(an_unknown_name_is_an_error_or_in_gators_manner_a_finding),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
