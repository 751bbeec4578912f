/* The scheduler's tracepoints as kernels of several ages and kinds lay them out. */
#include <stdio.h>

#include "agent/sources/sched/layout.h"
#include "tests/unit/unit.h"

#define SWITCH_ID 300
#define WAKING_ID 301

#define STATES_4_9                                                                               \
	"{ 1, \"S\"} , { 2, \"D\" }, { 4, \"T\" }, { 8, \"t\" }, { 16, \"Z\" }, { 32, \"X\" }, " \
	"{ 64, \"x\" }, { 128, \"K\" }, { 256, \"W\" }, { 512, \"P\" }, { 1024, \"N\" }"
#define STATES_4_14                                                                             \
	"{ 0x01, \"S\" }, { 0x02, \"D\" }, { 0x04, \"T\" }, { 0x08, \"t\" }, { 0x10, \"X\" }, " \
	"{ 0x20, \"Z\" }, { 0x40, \"P\" }, { 0x80, \"I\" }"

struct kernel {
	unsigned header_size, state_size;
	const char *states;
};

/* 64 bits, 32 bits, and a real-time kernel with more in its common header. */
static const struct kernel kernels[] = {
	{ 8, 8, STATES_4_14 },
	{ 8, 4, STATES_4_14 },
	{ 12, 8, STATES_4_14 },
	{ 8, 4, STATES_4_9 },
};

static unsigned state_offset(const struct kernel *kernel)
{
	return roundup(kernel->header_size + 24, kernel->state_size);
}

static void put_field(struct buffer *out, const char *declaration, unsigned offset, unsigned size)
{
	buffer_printf(out, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", declaration, offset,
		      size, size == 4 || size == 8);
}

static struct error *learn(struct layout *layout, const struct kernel *kernel,
			   enum sched_point point)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	unsigned at = kernel->header_size, next = state_offset(kernel) + kernel->state_size;
	buffer_printf(&text, "name: x\nID: %d\nformat:\n",
		      point == POINT_SWITCH ? SWITCH_ID : WAKING_ID);
	put_field(&text, "unsigned short common_type", 0, 2);
	put_field(&text, "unsigned char common_flags", 2, 1);
	put_field(&text, "int common_pid", 4, 4);
	if (point == POINT_SWITCH) {
		put_field(&text, "char prev_comm[16]", at, 16);
		put_field(&text, "pid_t prev_pid", at + 16, 4);
		put_field(&text, "long prev_state", state_offset(kernel), kernel->state_size);
		put_field(&text, "char next_comm[16]", next, 16);
		put_field(&text, "pid_t next_pid", next + 16, 4);
	} else {
		put_field(&text, "pid_t pid", at + 16, 4);
		put_field(&text, "int target_cpu", at + 24, 4);
	}
	buffer_printf(&text, "\nprint fmt: \"%%s\", __print_flags(REC->prev_state, \"|\", %s)\n",
		      kernel->states);
	AUTO(tracepoint_deinit) struct tracepoint tracepoint = { 0 };
	TRY(tracepoint_parse(buffer_string(&text), &tracepoint));
	return layout_learn(layout, point, &tracepoint);
}

static void put(uint8_t *raw, unsigned offset, uint64_t value, unsigned size)
{
	memcpy(raw + offset, &value, size);
}

static struct happening read_switch(const struct kernel *kernel, uint64_t state, size_t size)
{
	struct layout layout = { 0 };
	assert_ok(learn(&layout, kernel, POINT_SWITCH));
	uint8_t raw[80];
	unsigned next = state_offset(kernel) + kernel->state_size;
	memset(raw, 0x7f, sizeof(raw));
	put(raw, 0, SWITCH_ID, 2);
	put(raw, kernel->header_size + 16, 70000, 4);
	put(raw, state_offset(kernel), state, kernel->state_size);
	snprintf((char *)raw + next, 16, "next");
	put(raw, next + 16, 42, 4);
	struct happening happening = { 0 };
	layout_read(&layout, bytes_make(raw, MIN(size, sizeof(raw))), &happening);
	return happening;
}

static void test_fields_are_where_the_format_says(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
		struct happening happening = read_switch(&kernels[i], 2, SIZE_MAX);
		assert_int_equal(happening.kind, HAPPENED_SWITCH);
		assert_int_equal(happening.left, RUN_IO);
		assert_int_equal(happening.current.global, 70000);
		assert_int_equal(happening.other.global, 42);
		assert_string_equal(happening.other.name, "next");
		assert_int_equal(strlen(happening.current.name), PROC_NAME_LENGTH);
	}
	assert_string_equal(read_switch(&kernels[0], 2, 44).other.name, "");
}

static void test_states_mean_what_the_format_says(void **state)
{
	(void)state;
	static const struct {
		uint64_t bits;
		enum run_state since_4_14, before;
	} cases[] = {
		{ 0, RUN_RUNNABLE, RUN_RUNNABLE },   { 1, RUN_SLEEPING, RUN_SLEEPING },
		{ 4, RUN_SLEEPING, RUN_SLEEPING },   { 16, RUN_DEAD, RUN_DEAD },
		{ 64, RUN_SLEEPING, RUN_DEAD },	     // parked; dead
		{ 256, RUN_RUNNABLE, RUN_RUNNABLE }, // preempted; waking
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(read_switch(&kernels[0], cases[i].bits, SIZE_MAX).left,
				 cases[i].since_4_14);
		assert_int_equal(read_switch(&kernels[3], cases[i].bits, SIZE_MAX).left,
				 cases[i].before);
	}
	// An idle kernel thread then and now, a wait that a kill can end, and a preemption.
	assert_int_equal(read_switch(&kernels[3], 2 | 1024, SIZE_MAX).left, RUN_SLEEPING);
	assert_int_equal(read_switch(&kernels[0], 128, SIZE_MAX).left, RUN_SLEEPING);
	assert_int_equal(read_switch(&kernels[3], 2 | 128, SIZE_MAX).left, RUN_IO);
	assert_int_equal(read_switch(&kernels[3], 4096, SIZE_MAX).left, RUN_RUNNABLE);
}

static void test_an_interrupt_is_not_the_thread_it_interrupts(void **state)
{
	(void)state;
	static const struct {
		uint8_t flags;
		pid_t current;
		enum wake_cause cause;
	} cases[] = {
		{ 0x01, 7, WAKE_THREAD },    { 0x09, 7, WAKE_INTERRUPT },
		{ 0x19, 7, WAKE_INTERRUPT }, { 0x11, 7, WAKE_SOFT_INTERRUPT },
		{ 0x01, 0, WAKE_INTERRUPT },
	};
	struct layout layout = { 0 };
	assert_ok(learn(&layout, &kernels[2], POINT_SWITCH));
	assert_ok(learn(&layout, &kernels[2], POINT_WAKING));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint8_t raw[40] = { [2] = cases[i].flags, [28] = 42, [36] = 3 };
		put(raw, 0, WAKING_ID, 2);
		put(raw, 4, (uint64_t)cases[i].current, 4);
		struct happening happening = { 0 };
		layout_read(&layout, bytes_make(raw, sizeof(raw)), &happening);
		assert_int_equal(happening.kind, HAPPENED_WAKE);
		assert_int_equal(happening.cause, cases[i].cause);
		assert_int_equal(happening.other.global, 42);
		assert_int_equal(happening.target_cpu, 3);
	}
}

static void test_a_format_that_lacks_something_is_refused(void **state)
{
	(void)state;
	struct layout layout = { 0 };
	assert_fails(learn(&layout, &kernels[0], POINT_MOVE), "no field dest_cpu");
	assert_fails(learn(&layout, &(struct kernel){ 8, 8, "{ TASK_DEAD, \"X\" }" }, POINT_SWITCH),
		     "what its states mean");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_fields_are_where_the_format_says),
		cmocka_unit_test(test_states_mean_what_the_format_says),
		cmocka_unit_test(test_an_interrupt_is_not_the_thread_it_interrupts),
		cmocka_unit_test(test_a_format_that_lacks_something_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
