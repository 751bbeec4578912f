/* The value of gatord's -C. */
#include "agent/cli/counter_list.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(settings_deinit) struct settings settings = settings_default();
	const char *list = arena_copy(&settings.text, bytes_make(data, size));
	if (!list || !fuzz_ok(counter_list_add(&settings, list)))
		return 0;
	vector_for_each(name, &settings.optional_counters)
		fuzz_require(**name && (!strchr(*name, ',') || strchr(*name, '/')));
	return 0;
}
