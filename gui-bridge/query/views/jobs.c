#include "gui-bridge/query/view.h"

static const struct table_column columns[] = { { "name", "Name", TABLE_LABEL }, { 0 } };

static struct error *fill(struct query *query, struct table *table)
{
	(void)table;
	query_note_no_annotations(query);
	return NULL;
}

const struct view view_jobs = {
	.name = "jobs", .summary = "jobs", .columns = columns, .fill = fill
};
