/* The half of gator_files.h that is about events files and pmus.xml. */
#include <regex.h>

#include "protocol/counters/catalog_event.h"
#include "protocol/settings/gator_files.h"

/** A board would only say that the counter is missing. Here the error can give the line. */
static struct error *check_regex(const struct xml_element *event)
{
	struct xml_reader reader = { event, NULL };
	const char *text = xml_text(&reader, "path") ? xml_exact_text(&reader, "regex") : NULL;
	// With counted repeats, compiling can take minutes. The board has a time limit for that.
	if (reader.error || !text || strchr(text, '{'))
		return reader.error;
	regex_t regex;
	int result = regcomp(&regex, text, REG_EXTENDED | REG_NOSUB);
	if (!result) {
		regfree(&regex);
		return NULL;
	}
	char cause[128];
	regerror(result, &regex, cause, sizeof(cause));
	return xml_error(event, "regex", "regex is not a POSIX extended regular expression: %s",
			 cause);
}

static struct error *check_regexes(const struct xml_element *root)
{
	xml_for_each(child, root)
	{
		TRY(check_regex(child));
		xml_for_each(event, child) TRY(check_regex(event));
	}
	return NULL;
}

static struct error *read_checked(const char *path, const char *root, struct arena *arena,
				  const char **out)
{
	AUTO(xml_document_deinit) struct xml_document document = { 0 };
	TRY(xml_read(path, root, &document));
	TRY(catalog_check(&document));
	TRY(check_regexes(document.root));
	*out = arena_copy(arena, buffer_bytes(&document.text));
	return *out ? NULL : error_no_memory();
}

struct error *gator_files_read_events(const char *path, struct arena *arena, const char **out)
{
	return read_checked(path, "events", arena, out);
}

struct error *gator_files_read_pmus(const char *path, struct arena *arena, const char **out)
{
	return read_checked(path, "pmus", arena, out);
}

static bool same_text(const char *a, const char *b)
{
	return bytes_equal(bytes_from_string(a), bytes_from_string(b));
}

static bool same_category(const struct catalog_event *a, const struct catalog_event *b)
{
	return same_text(a->category, b->category) && same_text(a->counter_set, b->counter_set);
}

static void print_set_name(struct buffer *out, const char *attribute, const char *set)
{
	AUTO(buffer_deinit) struct buffer name = { 0 };
	buffer_printf(&name, "%s_cnt", set);
	xml_put_attribute(out, attribute, buffer_string(&name));
	out->failed |= name.failed;
}

static void print_counter_sets(const struct catalog *catalog, struct buffer *out)
{
	vector_for_each(pmu, &catalog->pmus) {
		const struct catalog_pmu *first = catalog->pmus.items;
		while (!same_text(first->counter_set, pmu->counter_set))
			first++;
		if (first != pmu)
			continue;
		buffer_put_string(out, "  <counter_set");
		print_set_name(out, "name", pmu->counter_set);
		buffer_printf(out, " count=\"%u\"/>\n", pmu->counter_count);
	}
}

/** Prints nothing unless @p first is the first event of its category. */
static void print_category(const struct catalog *catalog, const struct catalog_event *first,
			   struct buffer *out)
{
	for (const struct catalog_event *event = first; event > catalog->events.items;) {
		if (same_category(--event, first))
			return;
	}
	buffer_put_string(out, "  <category");
	xml_put_attribute(out, "name", first->category);
	if (first->counter_set)
		print_set_name(out, "counter_set", first->counter_set);
	buffer_put_string(out, ">\n");
	vector_for_each(event, &catalog->events) {
		if (same_category(event, first))
			catalog_event_print(event, out);
	}
	buffer_put_string(out, "  </category>\n");
}

void gator_files_print_events(const struct catalog *catalog, struct buffer *out)
{
	buffer_put_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<events>\n");
	print_counter_sets(catalog, out);
	vector_for_each(event, &catalog->events)
		print_category(catalog, event, out);
	buffer_put_string(out, "</events>\n");
}
