/* The log view: annotations in order of time. */
#include "gui-bridge/query/view.h"

static const struct table_column columns[] = {
	{ "time_ns", "Time", TABLE_TIME },
	{ "pid", "Pid", TABLE_ID },
	{ "tid", "Tid", TABLE_ID },
	{ "kind", "Kind", TABLE_LABEL },
	{ "channel", NULL, TABLE_ID },
	{ "text", "Text", TABLE_TEXT },
	{ "name", "Thread", TABLE_LABEL },
	{ "color", NULL, TABLE_LABEL },
	{ 0 },
};

/** From the macros' 0xBBGGRRTT to the web's #rrggbb. */
static struct cell color_cell(struct table *table, uint32_t color)
{
	if (!color)
		return cell_none();
	return table_format_text(table, "#%02x%02x%02x", color >> 8 & 0xff, color >> 16 & 0xff,
				 color >> 24);
}

static struct error *fill(struct query *query, struct table *table)
{
	const struct store *store = query->store;
	vector_for_each(annotation, &store->annotations) {
		if (!selection_has_moment(&query->selection, annotation->thread,
					  annotation->time_ns))
			continue;
		const struct store_thread *thread = &store->threads.items[annotation->thread];
		struct cell row[] = {
			cell_number(store_elapsed_ns(store, annotation->time_ns)),
			cell_number(store->processes.items[thread->process].pid),
			cell_number(thread->tid),
			cell_text(annotation->kind == ANNOTATION_MARKER ? "marker" : "unknown"),
			cell_number(annotation->channel),
			cell_bytes(intern_bytes(&store->texts, annotation->text)),
			cell_text(name_history_at(&thread->names, annotation->time_ns)),
			color_cell(table, annotation->color),
		};
		table_add_row(table, row);
	}
	if (!table_row_count(table))
		query_note_no_annotations(query);
	return NULL;
}

const struct view view_log = {
	.name = "log",
	.summary = "the program's markers, in order of time",
	.columns = columns,
	.order = { "time_ns" },
	.screen_rows = 100,
	.fill = fill,
};
