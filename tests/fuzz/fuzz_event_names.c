/* A line with an event's name or terms, a line with a PMU's format, and one with a sysfs event. */
#include <stdio.h>

#include "agent/pmu/wish.h"
#include "tests/fuzz/fuzz.h"

struct lines {
	const char *format, *event;
};

static bool read_line(const void *context, const char *folder, const char *name,
		      char out[TERMS_MAX_SIZE])
{
	const struct lines *lines = context;
	const char *line = !strcmp(folder, "format") ? lines->format : lines->event;
	return line && strlen(name) % 2 && snprintf(out, TERMS_MAX_SIZE, "%s", line) >= 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct catalog catalog;
	static struct hardware hardware = { .catalog = &catalog };
	AUTO_FREE char *text = bytes_to_string(bytes_make(data, size));
	char *rest = text;
	if (!text)
		return 0;
	const char *name = strsep(&rest, "\n");
	struct lines lines = { .format = strsep(&rest, "\n") };
	lines.event = rest;
	struct wish wish;
	error_destroy(terms_parse(name, &(struct term_source){ read_line, &lines }, &wish.code));
	error_destroy(wish_parse(&hardware, name, &wish));
	return 0;
}
