#include "gui-bridge/query/call_tree.h"

#include "gui-bridge/query/stack_ends.h"

struct builder {
	struct call_tree *tree;
	struct query *query;
	const char *root_name;
	struct map children; // a parent and a function to their node
};

static void builder_deinit(struct builder *builder)
{
	map_deinit(&builder->children);
}

/** Moves @p node down to its call of @p function. */
static struct error *descend(struct builder *builder, uint32_t *node, uint32_t function)
{
	struct call_tree *tree = builder->tree;
	if (!*node && builder->root_name &&
	    !function_has_name(resolver_function(builder->query->resolver, function),
			       builder->root_name))
		return NULL;
	uint64_t key = (uint64_t)*node << 32 | function;
	uint64_t child = map_get(&builder->children, key);
	if (!child) {
		struct call_node added = { .function = function,
					   .parent = *node,
					   .depth = tree->nodes.items[*node].depth + 1 };
		child = tree->nodes.count;
		if (child > UINT32_MAX || !vector_append(&tree->nodes, added) ||
		    !map_put(&builder->children, key, child))
			return error_no_memory();
	}
	*node = (uint32_t)child;
	return NULL;
}

/** Finds the node of a stack, given that of its parent. */
static struct error *place_stack(struct builder *builder, size_t index)
{
	struct query *query = builder->query;
	uint32_t *node = &builder->tree->node_of_stack.items[index];
	if (index < STACK_FIRST_ID)
		return stack_end_is_cut(index) ? descend(builder, node, FUNCTION_CUT_STACK) : NULL;

	const struct store_stack *stack = &query->store->stacks.items[index];
	struct function_chain chain;
	TRY(resolver_find_chain(query->resolver, stack->location, query->options->inlined, &chain));
	*node = builder->tree->node_of_stack.items[stack->parent];
	for (size_t i = 0; i < chain.count; i++)
		TRY(descend(builder, node, chain.items[i]));
	return NULL;
}

/** Only the stacks that were sampled, and their callers, are looked up. */
static struct error *place_stacks(struct builder *builder, const struct stack_tally *tally)
{
	struct call_tree *tree = builder->tree;
	const struct store *store = builder->query->store;
	AUTO(vector_deinit) VECTOR(bool) used = { 0 };
	if (!vector_resize(&used, tally->stacks.count))
		return error_no_memory();
	for (size_t i = used.count; i-- > STACK_FIRST_ID;) {
		used.items[i] |= tally->stacks.items[i].samples != 0;
		used.items[store->stacks.items[i].parent] |= used.items[i];
	}
	for (size_t i = 0; i < used.count; i++) {
		if (!used.items[i])
			continue;
		TRY(place_stack(builder, i));
		count_add(&tree->nodes.items[tree->node_of_stack.items[i]].self,
			  tally->stacks.items[i]);
	}
	return NULL;
}

struct ranked_node {
	uint64_t total;
	uint32_t node;
};

static int compare_lightest_first(const void *left, const void *right)
{
	const struct ranked_node *a = left, *b = right;
	return a->total != b->total ? COMPARE(a->total, b->total) : COMPARE(b->node, a->node);
}

static struct error *sum_and_link(struct call_tree *tree, const struct query *query)
{
	struct call_node *nodes = tree->nodes.items;
	AUTO(vector_deinit) VECTOR(struct ranked_node) ranking = { 0 };
	if (!vector_resize(&ranking, tree->nodes.count - 1))
		return error_no_memory();
	for (size_t i = ranking.count; i > 0; i--) {
		count_add(&nodes[i].total, nodes[i].self);
		count_add(&nodes[nodes[i].parent].total, nodes[i].total);
		ranking.items[i - 1] =
			(struct ranked_node){ count_share(query, nodes[i].total), (uint32_t)i };
	}
	vector_sort(&ranking, compare_lightest_first);
	vector_for_each(ranked, &ranking) {
		struct call_node *node = &nodes[ranked->node];
		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = ranked->node;
	}
	return NULL;
}

struct error *call_tree_init(struct call_tree *tree, struct query *query,
			     const struct stack_tally *tally, const char *root_name)
{
	*tree = (struct call_tree){ 0 };
	if (!vector_resize(&tree->nodes, 1) ||
	    !vector_resize(&tree->node_of_stack, tally->stacks.count))
		return error_no_memory();
	AUTO(builder_deinit)
	struct builder builder = { .tree = tree, .query = query, .root_name = root_name };
	TRY(place_stacks(&builder, tally));
	return sum_and_link(tree, query);
}

void call_tree_deinit(struct call_tree *tree)
{
	vector_deinit(&tree->nodes);
	vector_deinit(&tree->node_of_stack);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node)
{
	const struct call_node *nodes = tree->nodes.items;
	if (nodes[node].first_child)
		return nodes[node].first_child;
	while (node && !nodes[node].next_sibling)
		node = nodes[node].parent;
	return nodes[node].next_sibling;
}
