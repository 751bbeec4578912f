/* What the views of counters share. The table owns the text of these cells. */
#pragma once

#include "gui-bridge/query/series.h"
#include "gui-bridge/query/table.h"

struct place_cells {
	struct cell cpu, cluster, pid, process;
	struct cell caption; // for people; empty for the whole board
};

struct place_cells place_cells_make(struct table *table, const struct store *store,
				    struct place place);

/** For people: see quantity_put(). It is none unless @p value is finite. */
struct cell quantity_cell(struct table *table, double value, const char *unit, bool per_second);

/** Notes what the filter could not narrow, or why @p table has no rows. */
void counter_notes_add(struct query *query, const struct series_context *context,
		       const struct table *table);
