/* Folded stacks, the input of flame graph tools: "PROCESS;ROOT;...;LEAF COUNT". */
#include <inttypes.h>

#include "gui-bridge/export/exporter.h"
#include "gui-bridge/query/call_tree.h"
#include "gui-bridge/query/coverage.h"
#include "protocol/base/text.h"

struct folded_line {
	const char *stack;
	uint64_t samples;
};

/** The format knows only names, so namesakes among processes and functions share their lines. */
struct folder {
	struct query *query;
	struct task_tally tasks;
	struct stack_tally stacks;
	struct call_tree tree;
	struct map samples;  // by process and node
	struct intern texts; // numbered as `lines`
	VECTOR(struct folded_line) lines;
	index_list path;
	struct buffer text;
};

static void folder_deinit(struct folder *folder)
{
	task_tally_deinit(&folder->tasks);
	stack_tally_deinit(&folder->stacks);
	call_tree_deinit(&folder->tree);
	map_deinit(&folder->samples);
	intern_deinit(&folder->texts);
	vector_deinit(&folder->lines);
	vector_deinit(&folder->path);
	buffer_deinit(&folder->text);
}

static struct error *count_by_process(struct folder *folder)
{
	const struct store *store = folder->query->store;
	selection_for_each(sample, &folder->query->selection) {
		uint64_t process =
			store->threads.items[store->samples.thread.items[sample]].process;
		uint64_t key = process << 32 |
			       folder->tree.node_of_stack.items[store->samples.stack.items[sample]];
		if (!map_put(&folder->samples, key, map_get(&folder->samples, key) + 1))
			return error_no_memory();
	}
	return NULL;
}

/** The format has no escapes, so a name gives up its semicolons. */
static void put_name(struct buffer *out, const char *name)
{
	size_t start = out->size;
	text_put_printable(out, bytes_from_string(name[strspn(name, " ")] ? name : "[unknown]"));
	for (size_t i = start; i < out->size; i++) {
		if (out->data[i] == ';')
			out->data[i] = ':';
	}
}

static struct error *add_line(struct folder *folder, uint32_t process, uint32_t node,
			      uint64_t samples)
{
	const struct query *query = folder->query;
	const struct call_node *nodes = folder->tree.nodes.items;
	if (!vector_resize(&folder->path, nodes[node].depth))
		return error_no_memory();
	for (; node; node = nodes[node].parent)
		folder->path.items[nodes[node].depth - 1] = nodes[node].function;

	struct buffer *text = &folder->text;
	text->size = 0;
	put_name(text, task_tally_process_name(&folder->tasks, query->store, process));
	vector_for_each(function, &folder->path) {
		buffer_put_string(text, ";");
		put_name(text, resolver_function(query->resolver, *function)->name);
	}
	TRY(buffer_check(text));
	uint32_t number = intern_add(&folder->texts, buffer_bytes(text));
	if (number == INTERN_NONE || !vector_resize(&folder->lines, intern_count(&folder->texts)))
		return error_no_memory();
	folder->lines.items[number].stack = intern_string(&folder->texts, number);
	folder->lines.items[number].samples += samples;
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	const struct folded_line *a = left, *b = right;
	return strcmp(a->stack, b->stack);
}

static struct error *write_folded(struct query *query, struct output *output)
{
	AUTO(folder_deinit) struct folder folder = { .query = query };
	TRY(stack_tally_init(&folder.stacks, query));
	if (!folder.stacks.total.samples)
		return NULL;
	TRY(task_tally_init(&folder.tasks, query));
	TRY(call_tree_init(&folder.tree, query, &folder.stacks, NULL));
	TRY(count_by_process(&folder));
	map_for_each(entry, &folder.samples)
		TRY(add_line(&folder, (uint32_t)(entry->key >> 32), (uint32_t)entry->key,
			     entry->value));

	vector_sort(&folder.lines, compare_lines);
	vector_for_each(line, &folder.lines) {
		buffer_printf(&output->buffer, "%s %" PRIu64 "\n", line->stack, line->samples);
		if (!output_drain(output))
			break;
	}
	return coverage_note(query, &folder.stacks, NEED_FUNCTIONS);
}

const struct exporter exporter_folded = {
	.name = "folded",
	.summary = "a line for each stack, for flamegraph.pl, inferno and speedscope",
	.write = write_folded,
};
