#include "agent/sources/perf/ring.h"
#include "tests/unit/unit.h"

/* Otherwise the last losses of a capture, which no record states, are blamed on the kernel. */
static void a_ring_that_fills_while_it_is_read_was_full(void **state)
{
	struct perf_event_mmap_page control = { .data_head = MIB / 2 };
	struct ring ring = { .control = &control, .size = MIB };
	ring_look(&ring);
	assert_false(ring.was_full);

	ring.tail = ring.head;
	control.data_head = MIB - 8;
	ring_release(&ring);
	ring_look(&ring);
	assert_true(ring.was_full);

	// The kernel states its losses before its next record.
	control.data_head += KIB;
	ring_look(&ring);
	assert_false(ring.was_full);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_ring_that_fills_while_it_is_read_was_full),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
