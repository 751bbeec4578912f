/* Annotations in order of time, with each text and region tied to its end. */
#pragma once

#include "gui-bridge/store/tables.h"

struct log_entry {
	const struct store_annotation *annotation;
	const struct store_annotation *start; // of what it ends; NULL if none, or if it is no end
	const struct store_annotation *end;   // what ends it, which may be the next text; or NULL
	uint32_t depth;			      // how many regions of its thread lie around it
};

typedef VECTOR(struct log_entry) log_entry_list;

/** All of a store's. Those of one time keep the order in which they were made. */
struct error *log_entries_list(const struct store *store, log_entry_list *out);

/** Whether it does nothing but end a text or a region. */
static inline bool annotation_is_end(const struct store *store,
				     const struct store_annotation *annotation)
{
	return annotation->kind == ANNOTATION_REGION_END ||
	       (annotation->kind == ANNOTATION_TEXT &&
		!intern_bytes(&store->texts, annotation->text).size);
}
