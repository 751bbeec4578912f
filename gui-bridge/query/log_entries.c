#include "gui-bridge/query/log_entries.h"

/** What has begun and not ended. */
struct pairing {
	struct map texts;   // a thread and a channel to an entry
	struct map regions; // a thread and a number likewise
	index_list depths;  // for each thread
};

static void pairing_deinit(struct pairing *pairing)
{
	map_deinit(&pairing->texts);
	map_deinit(&pairing->regions);
	vector_deinit(&pairing->depths);
}

static int compare_entries(const void *left, const void *right)
{
	const struct store_annotation *a = ((const struct log_entry *)left)->annotation;
	const struct store_annotation *b = ((const struct log_entry *)right)->annotation;
	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a, b);
}

/** Gives the entry that was open under @p key, if any. */
static const struct log_entry *close_open(struct map *open, uint64_t key,
					  const struct log_entry *entry)
{
	struct log_entry *begun = map_get_pointer(open, key);
	if (begun) {
		begun->end = entry->annotation;
		map_remove(open, key);
	}
	return begun;
}

static bool pair(struct pairing *pairing, const struct store *store, struct log_entry *entry)
{
	const struct store_annotation *annotation = entry->annotation;
	uint64_t thread = (uint64_t)annotation->thread << 32;
	uint32_t *depth = &pairing->depths.items[annotation->thread];
	const struct log_entry *begun = NULL;
	entry->depth = *depth;
	switch (annotation->kind) {
	case ANNOTATION_TEXT:
		begun = close_open(&pairing->texts, thread | annotation->channel, entry);
		if (!annotation_is_end(store, annotation))
			return map_put_pointer(&pairing->texts, thread | annotation->channel,
					       entry);
		break;
	case ANNOTATION_REGION_BEGIN:
		++*depth;
		return map_put_pointer(&pairing->regions, thread | annotation->number, entry);
	case ANNOTATION_REGION_END:
		begun = close_open(&pairing->regions, thread | annotation->number, entry);
		if (begun) // Any within it whose ends were lost are over too.
			entry->depth = *depth = MIN(*depth, begun->depth);
		break;
	default:
		break;
	}
	entry->start = begun ? begun->annotation : NULL;
	return true;
}

struct error *log_entries_list(const struct store *store, log_entry_list *out)
{
	AUTO(pairing_deinit) struct pairing pairing = { 0 };
	out->count = 0;
	if (!vector_resize(out, store->annotations.count) ||
	    !vector_resize(&pairing.depths, store->threads.count))
		return error_no_memory();
	for (size_t i = 0; i < out->count; i++)
		out->items[i].annotation = &store->annotations.items[i];
	vector_sort(out, compare_entries);
	vector_for_each(entry, out) {
		if (!pair(&pairing, store, entry))
			return error_no_memory();
	}
	return NULL;
}
