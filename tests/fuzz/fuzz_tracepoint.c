/* A tracepoint's format, and after a NUL a record, of which the public fields are copied. */
#include "agent/sources/trace/access.h"
#include "tests/fuzz/fuzz.h"

static void try_format(const char *format, struct bytes raw)
{
	AUTO(probe_deinit) struct probe probe = { .trial_fd = -1 };
	if (!fuzz_ok(tracepoint_parse(format, &probe.tracepoint)))
		return;
	vector_for_each(field, &probe.tracepoint.fields) {
		fuzz_require(*field->name && tracepoint_field(&probe.tracepoint, field->name));
		fuzz_require(!tracepoint_read(field, raw) || field->offset < raw.size);
	}
	AUTO_FREE uint8_t *copy = malloc(raw.size + 1);
	for (probe.access = ACCESS_NONE; probe.access <= ACCESS_ALL; probe.access++) {
		struct bytes kept = access_copy(&probe, raw, copy);
		fuzz_require(kept.size <= raw.size);
		for (size_t i = 0; i < kept.size; i++)
			fuzz_require(!copy[i] ||
				     (probe.access != ACCESS_NONE && copy[i] == raw.data[i]));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = bytes_to_string(bytes_make(data, size));
	struct bytes raw = bytes_make(data + strlen(text), size - strlen(text));
	try_format(text, raw);

	// The same as a field's declaration, which takes no seeds to reach.
	AUTO(buffer_deinit) struct buffer format = { 0 };
	buffer_printf(&format,
		      "ID: 1\n\tfield:__data_loc char[] comm;\toffset:1;\tsize:4;\tsigned:0;\n"
		      "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:1;\n",
		      text, size / 4, size % 9);
	try_format(buffer_string(&format), raw);
	return 0;
}
