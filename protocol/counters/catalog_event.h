/* One `event` element, in both directions. */
#pragma once

#include "protocol/counters/catalog_draft.h"

/** Sets all of @p out but its trust. A ${cluster} is left in its name. */
struct error *catalog_event_read(struct draft *draft, const struct xml_element *element,
				 const struct draft_category *category, struct catalog_event *out);

/** Appends the element on a line. Its category and counter set are for the caller to state. */
void catalog_event_print(const struct catalog_event *event, struct buffer *out);

/** Appends the words of @p text to a counter's name: "L1 refill" gives "l1-refill". */
void catalog_event_extend_name(struct buffer *name, const char *text);

/** @p traits as the boolean attributes of an event or a category change them. */
unsigned catalog_event_read_flags(struct xml_reader *reader, unsigned traits);
