#include "gui-bridge/query/query.h"

#include "protocol/base/clock.h"

struct error *query_init(struct query *query, const struct store *store, struct resolver *resolver,
			 const struct query_options *options)
{
	*query = (struct query){ .store = store, .resolver = resolver, .options = options };
	return selection_init(&query->selection, store, &options->filter);
}

void query_deinit(struct query *query)
{
	selection_deinit(&query->selection);
	findings_deinit(&query->notes);
}

const struct store_stream *query_stream(const struct query *query)
{
	const struct store *store = query->store;
	uint32_t stream = query->selection.stream;
	return stream < store->streams.count ? &store->streams.items[stream] : NULL;
}

bool query_wants_function(const struct query *query, uint32_t function)
{
	const char *name = query->options->function;
	return !name || function_has_name(resolver_function(query->resolver, function), name);
}

void query_note_no_match(struct query *query, const char *noun)
{
	const struct store *store = query->store;
	if (!query->selection.has_threads && query->selection.narrows_tasks)
		findings_add(&query->notes, "no-match", "gharial report --view threads lists them",
			     "no process or thread matches the filter");
	else if (query->selection.first_ns > store->totals.end_ns)
		findings_add(&query->notes, "no-match", "give an earlier --from",
			     "no %s matches the filter, since the capture lasts only %.3f s", noun,
			     (double)store_elapsed_ns(store, store->totals.end_ns) / NS_PER_S);
	else
		findings_add(&query->notes, "no-match", "widen it", "no %s matches the filter",
			     noun);
}

void query_note_no_samples(struct query *query)
{
	if (query->selection.stream >= query->store->streams.count &&
	    query->store->totals.samples) {
		findings_add(&query->notes, "no-samples", "--event picks them",
			     "the capture has only samples such as those of %s",
			     query->store->streams.items[0].event);
		return;
	}
	if (query->selection.narrows && query->store->totals.samples) {
		query_note_no_match(query, "sample");
		return;
	}
	findings_add(&query->notes, "no-samples",
		     query->store->findings.count
			     ? "gharial report --view health may say why"
			     : "record while the program uses the CPU, with a --rate above 0",
		     "the capture has no samples");
}

void query_note_no_annotations(struct query *query)
{
	if (query->store->totals.annotations)
		query_note_no_match(query, "annotation");
	else
		findings_add(&query->notes, "no-annotations",
			     "a program makes them with ANNOTATE_MARKER and its kin",
			     "the capture has no annotations");
}
