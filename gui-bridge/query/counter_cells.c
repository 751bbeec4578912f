#include "gui-bridge/query/counter_cells.h"

#include "gui-bridge/query/quantity.h"

struct place_cells place_cells_make(struct table *table, const struct store *store,
				    struct place place)
{
	struct place_cells cells = { 0 };
	AUTO(buffer_deinit) struct buffer caption = { 0 };
	if (place.cluster)
		cells.cluster = cell_text(place.cluster->name);
	if (place.core == TRACK_NO_CORE) {
		buffer_put_string(&caption, "any cpu");
	} else if (place.core) {
		cells.cpu = cell_number(place.core - 1);
		buffer_printf(&caption, "cpu %u", place.core - 1);
	} else if (place.cluster) {
		buffer_put_string(&caption, place.cluster->name);
	}
	if (place.process) {
		const struct store_process *process = &store->processes.items[place.process - 1];
		const char *name = name_history_at(&process->names, UINT64_MAX);
		cells.pid = cell_number(process->pid);
		cells.process = cell_text(name);
		buffer_printf(&caption, "%s%s (%u)", caption.size ? ", " : "", name, process->pid);
	}
	cells.caption = table_copy_text(table, &caption);
	return cells;
}

struct cell quantity_cell(struct table *table, double value, const char *unit, bool per_second)
{
	if (!isfinite(value))
		return cell_none();
	AUTO(buffer_deinit) struct buffer text = { 0 };
	quantity_put(&text, value, unit);
	buffer_put_string(&text, per_second ? "/s" : "");
	return table_copy_text(table, &text);
}

void counter_notes_add(struct query *query, const struct series_context *context,
		       const struct table *table)
{
	const counter_list *chosen = &context->counters.chosen;
	bool is_any_counted = false;
	vector_for_each(counter, chosen)
		is_any_counted |= !(*counter)->problem;
	places_note_unnarrowed(query, chosen);
	if (!chosen->count)
		findings_add(&query->notes, "no-counters", "record with --counter",
			     "the capture has no counters");
	else if (is_any_counted && query->selection.narrows &&
		 (!table_row_count(table) ||
		  query->selection.first_ns > query->store->totals.end_ns))
		query_note_no_match(query, "value");
}
