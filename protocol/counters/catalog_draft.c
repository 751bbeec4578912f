#include "protocol/counters/catalog_draft.h"

#include <ctype.h>
#include <strings.h>

#define MAX_EVENTS 32768
#define MAX_TEXT_SIZE (16 * MIB)
#define SET_SUFFIX "_cnt"

void draft_deinit(struct draft *draft)
{
	vector_deinit(&draft->events);
	vector_deinit(&draft->categories);
	vector_deinit(&draft->option_sets);
	intern_deinit(&draft->keys);
	vector_deinit(&draft->owners);
}

static const char *keep_bytes(struct draft *draft, struct xml_reader *reader, struct bytes text)
{
	if (!text.data)
		return NULL;
	const char *copy = arena_copy(&draft->catalog->text, text);
	if (!copy)
		error_keep_first(&reader->error, error_no_memory());
	return copy ? copy : "";
}

const char *draft_keep(struct draft *draft, struct xml_reader *reader, const char *text)
{
	return keep_bytes(draft, reader, bytes_from_string(text));
}

const char *draft_keep_counter_set(struct draft *draft, struct xml_reader *reader)
{
	struct bytes name = bytes_from_string(xml_text(reader, "counter_set"));
	size_t suffix = strlen(SET_SUFFIX);
	if (name.size > suffix &&
	    !strcasecmp((const char *)name.data + name.size - suffix, SET_SUFFIX))
		name.size -= suffix;
	return keep_bytes(draft, reader, name);
}

/** A key is three strings in any letter case, parted by a byte that XML cannot hold. */
static struct error *add_key(struct draft *draft, const char *first, const char *second,
			     const char *third, uint32_t *out)
{
	AUTO(buffer_deinit) struct buffer key = { 0 };
	buffer_printf(&key, "%s\1%s\1%s", first ? first : "", second ? second : "", third);
	TRY(buffer_check(&key));
	for (size_t i = 0; i < key.size; i++)
		key.data[i] = (uint8_t)tolower(key.data[i]);
	*out = intern_add(&draft->keys, buffer_bytes(&key));
	return *out != INTERN_NONE && vector_resize(&draft->owners, intern_count(&draft->keys))
		       ? NULL
		       : error_no_memory();
}

struct error *draft_add_event(struct draft *draft, const struct xml_element *element,
			      const struct catalog_event *event)
{
	if (draft->events.count == MAX_EVENTS ||
	    draft->catalog->text.size + intern_memory(&draft->keys) > MAX_TEXT_SIZE)
		return xml_error(element, NULL, "there are more than %d events, or %zu MiB of them",
				 MAX_EVENTS, MAX_TEXT_SIZE / MIB);
	struct draft_event added = { *event, element, { INTERN_NONE, INTERN_NONE } };
	// Each kind of core may have its own event of one mnemonic.
	bool is_in_set = event->has_code && !event->is_fixed;
	TRY(add_key(draft, is_in_set ? event->counter_set : NULL, NULL, event->spec.name,
		    &added.keys[0]));
	const struct xml_element *twin = draft->owners.items[added.keys[0]];
	if (twin && twin != element && twin->document == element->document &&
	    (event->path || event->tracepoint || event->spec.formula))
		return xml_error(element, "counter", "the counter '%.100s' is defined twice",
				 event->spec.name);
	// The element's own name, not an option's, so that an event's options go with it.
	struct xml_reader reader = { element, NULL };
	const char *label = xml_text(&reader, "name");
	TRY(reader.error);
	if (event->spec.title && label)
		TRY(add_key(draft, event->category, event->spec.title, label, &added.keys[1]));
	for (size_t i = 0; i < ARRAY_SIZE(added.keys) && added.keys[i] != INTERN_NONE; i++)
		draft->owners.items[added.keys[i]] = element;
	return vector_append(&draft->events, added) ? NULL : error_no_memory();
}

/** An event is replaced whole or not at all, so a host's never gains from a trusted one. */
static bool is_replaced(const struct draft *draft, const struct draft_event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(event->keys) && event->keys[i] != INTERN_NONE; i++) {
		if (draft->owners.items[event->keys[i]]->document != event->element->document)
			return true;
	}
	return false;
}

struct error *draft_finish(struct draft *draft)
{
	size_t kept = 0;
	vector_for_each(event, &draft->events) {
		if (!is_replaced(draft, event))
			draft->events.items[kept++] = *event;
	}
	draft->events.count = kept;
	TRY(draft_check_cycles(draft));
	if (!vector_resize(&draft->catalog->events, kept))
		return error_no_memory();
	for (size_t i = 0; i < kept; i++)
		draft->catalog->events.items[i] = draft->events.items[i].event;
	return NULL;
}
