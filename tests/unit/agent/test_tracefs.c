#include "agent/sources/trace/access.h"
#include "tests/unit/unit.h"

#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* A 32-bit real-time kernel, whose common header is longer. */
// clang-format off
static const char format[] =
	"name: example\nID: 317\nformat:\n"
	FIELD("unsigned short common_type", 0, 2, 0)
	FIELD("unsigned char common_preempt_lazy_count", 8, 1, 0) "\n"
	FIELD("char prev_comm[TASK_COMM_LEN]", 12, 4, 1)
	FIELD("long prev_state", 16, 4, 1)
	FIELD("const void * len", 20, 4, 0)
	FIELD("__data_loc char[] name", 24, 4, 1)
	FIELD("__rel_loc char[] comm", 28, 4, 1)
	FIELD("__u8 saddr[sizeof(a[0])]", 32, 4, 0)
	"\nprint fmt: \"%s\n" FIELD("int decoy", 0, 4, 0) "\"\n";
// clang-format on

static const uint8_t record[44] = "\x3d\x01ppppppLppp"
				  "ab\0s"
				  "\xfe\xff\xff\xff"
				  "PTR!"
				  "\x28\0\4\0"
				  "\4\0\4\0"
				  "ADDR"
				  "cat\0"
				  "lo\0s";

static void fields_have_their_names_types_and_values(void **state)
{
	AUTO(tracepoint_deinit) struct tracepoint tracepoint = { 0 };
	assert_ok(tracepoint_parse(format, &tracepoint));
	assert_int_equal(tracepoint.id, 317);
	assert_int_equal(tracepoint.fields.count, 8);
	assert_string_equal(tracepoint_field(&tracepoint, "prev_comm")->type,
			    "char[TASK_COMM_LEN]");
	assert_string_equal(tracepoint_field(&tracepoint, "name")->type, "__data_loc char[]");
	assert_string_equal(tracepoint_field(&tracepoint, "saddr")->type, "__u8[sizeof(a[0])]");
	vector_for_each(field, &tracepoint.fields)
		assert_int_equal(field->is_number, field->offset < 12 || field->offset == 16);

	const struct tracepoint_field *number = tracepoint_field(&tracepoint, "prev_state");
	assert_true(tracepoint_read(number, bytes_make(record, 20)) == -2);
	assert_true(tracepoint_read(number, bytes_make(record, 19)) == 0);
}

static void a_damaged_format_is_an_error(void **state)
{
	static const char *const cases[][2] = {
		{ "name: x\n", "no ID" },
		{ "ID: 1\n" FIELD("int *", 0, 4, 0), "without a name" },
		{ "ID: 1\n" FIELD("int a]", 0, 4, 0), "stray bracket" },
		{ "ID: 1\n" FIELD("int a", 99999999999, 4, 0), "offset" },
		{ "ID: 1\n\tfield:int a", "offset" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(tracepoint_deinit) struct tracepoint tracepoint = { 0 };
		assert_fails(tracepoint_parse(cases[i][0], &tracepoint), cases[i][1]);
	}
}

static void only_public_fields_leave_the_board(void **state)
{
	AUTO(probe_deinit) struct probe probe = { .trial_fd = -1 };
	assert_ok(tracepoint_parse(format, &probe.tracepoint));
	uint8_t copy[sizeof(record)], expected[sizeof(record)] = { 0x3d, 1, [12] = 'a', 'b' };
	memcpy(expected + 16, record + 16, 4);
	memcpy(expected + 28, record + 28, 4);
	memcpy(expected + 36, record + 36, 4);

	probe.access = access_to("ext4/example", false);
	assert_int_equal(access_copy(&probe, bytes_make(record, sizeof(record)), copy).size, 40);
	assert_memory_equal(copy, expected, sizeof(copy));

	memcpy(expected + 24, record + 24, 4);
	memcpy(expected + 40, record + 40, 3);
	probe.access = access_to("net/example", false);
	assert_int_equal(access_copy(&probe, bytes_make(record, sizeof(record)), copy).size, 44);
	assert_memory_equal(copy, expected, sizeof(copy));

	assert_int_equal(access_to("netfs/example", true), ACCESS_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_have_their_names_types_and_values),
		cmocka_unit_test(a_damaged_format_is_an_error),
		cmocka_unit_test(only_public_fields_leave_the_board),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
