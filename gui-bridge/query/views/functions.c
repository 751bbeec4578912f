/* The functions view: samples in each function itself, and with all that it calls. */
#include <inttypes.h>

#include "gui-bridge/query/call_tree.h"
#include "gui-bridge/query/captions.h"
#include "gui-bridge/query/coverage.h"
#include "gui-bridge/query/view.h"

static const struct table_column columns[] = {
	{ "function", NULL, TABLE_FUNCTION },
	{ "image", "Image", TABLE_LABEL },
	{ "self", "Self", TABLE_SAMPLES },
	{ "total", "Total", TABLE_SAMPLES },
	{ "self_weight", NULL, TABLE_AMOUNT },
	{ "total_weight", NULL, TABLE_AMOUNT },
	{ "address", NULL, TABLE_ADDRESS },
	{ NULL, "Function", TABLE_FUNCTION },
	{ 0 },
};

struct function_count {
	struct count self, total;
	uint32_t open_calls; // on the path to the node at hand
};

/** Recursion counts once, because only a function's outermost call on a path adds to its total. */
static void count_functions(const struct call_tree *tree, struct function_count *counts)
{
	const struct call_node *nodes = tree->nodes.items;
	for (uint32_t last = 0, at; (at = call_tree_next(tree, last)); last = at) {
		for (uint32_t left = last; left != nodes[at].parent; left = nodes[left].parent)
			counts[nodes[left].function].open_calls--;
		struct function_count *count = &counts[nodes[at].function];
		count_add(&count->self, nodes[at].self);
		if (!count->open_calls++)
			count_add(&count->total, nodes[at].total);
	}
}

static void add_row(struct table *table, const struct function *function, struct cell caption,
		    const struct function_count *count)
{
	struct cell row[] = {
		cell_text(function->name),
		cell_text(function->image),
		cell_number(count->self.samples),
		cell_number(count->total.samples),
		cell_number(count->self.weight),
		cell_number(count->total.weight),
		function->address ? table_format_text(table, "0x%" PRIx64, function->address)
				  : cell_none(),
		caption,
	};
	table_add_row(table, row);
}

static struct error *fill(struct query *query, struct table *table)
{
	AUTO(stack_tally_deinit) struct stack_tally tally = { 0 };
	AUTO(call_tree_deinit) struct call_tree tree = { 0 };
	AUTO(vector_deinit) VECTOR(struct function_count) counts = { 0 };
	TRY(stack_tally_init(&tally, query));
	TRY(call_tree_init(&tree, query, &tally, NULL));
	if (!vector_resize(&counts, resolver_function_count(query->resolver)))
		return error_no_memory();
	count_functions(&tree, counts.items);

	AUTO(captions_deinit) struct captions captions = { 0 };
	TRY(captions_init(&captions, query->resolver, table));
	view_set_samples(table, query, tally.total.samples);
	for (uint32_t i = 0; i < counts.count; i++) {
		if (counts.items[i].total.samples && query_wants_function(query, i))
			add_row(table, resolver_function(query->resolver, i),
				captions.cells.items[i], &counts.items[i]);
	}
	return coverage_note(query, &tally, NEED_FUNCTIONS);
}

const struct view view_functions = {
	.name = "functions",
	.summary = "samples in each function, and with all that it calls",
	.columns = columns,
	.traits = VIEW_OF_FUNCTIONS,
	.order = { "self", "total", "function" },
	.screen_rows = 25,
	.fill = fill,
};
