/* The format of a scheduler's tracepoint, and after a NUL one of its records. */
#include "agent/sources/sched/layout.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *format = strndup((const char *)data, size);
	AUTO(tracepoint_deinit) struct tracepoint tracepoint = { 0 };
	if (!format || !fuzz_ok(tracepoint_parse(format, &tracepoint)))
		return 0;
	size_t start = MIN(strlen(format) + 1, size);
	for (enum sched_point point = 0; point < POINT_COUNT; point++) {
		struct layout layout = { 0 };
		struct happening happening = { 0 };
		if (fuzz_ok(layout_learn(&layout, point, &tracepoint)))
			layout_read(&layout, bytes_make(data + start, size - start), &happening);
		fuzz_require(happening.target_cpu < SCHED_MAX_CORES && happening.left < RUN_STATES);
		fuzz_require(!happening.other.name[PROC_NAME_LENGTH]);
	}
	return 0;
}
