#include "gui-bridge/query/view.h"

static const struct table_column columns[] = { { "counter", "Counter", TABLE_LABEL }, { 0 } };

static struct error *fill(struct query *query, struct table *table)
{
	(void)query;
	(void)table;
	return NULL;
}

const struct view view_series = {
	.name = "series", .summary = "counters", .columns = columns, .fill = fill
};
