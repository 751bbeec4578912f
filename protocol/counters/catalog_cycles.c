/* Finds a derived counter whose formula leads back to itself. */
#include "protocol/counters/catalog_draft.h"
#include "protocol/counters/formula.h"

#define MAX_FORMULAS 512

struct node {
	const struct draft_event *event;
	bool is_open; // its inputs are being followed
	bool is_done;
};

typedef VECTOR(struct node) node_list;

// NOLINTNEXTLINE(misc-no-recursion): MAX_FORMULAS bounds it.
static struct error *visit(node_list *nodes, struct node *node)
{
	if (node->is_done)
		return NULL;
	const struct counter_spec *spec = &node->event->event.spec;
	AUTO_DESTROY(formula) struct formula *formula = NULL;
	TRY(formula_create(spec->formula, &formula));
	node->is_open = true;
	for (size_t i = 0; i < formula_input_count(formula); i++) {
		const char *name = formula_input(formula, i);
		vector_for_each(input, nodes) {
			if (input->is_done || !spec_has_name(&input->event->event.spec, name))
				continue;
			if (input->is_open)
				return xml_error(node->event->element, "formula",
						 "the formula of '%.100s' depends on itself, "
						 "through '%.100s'",
						 spec->name, name);
			TRY(visit(nodes, input));
		}
	}
	node->is_done = true;
	return NULL;
}

struct error *draft_check_cycles(const struct draft *draft)
{
	AUTO(vector_deinit) node_list nodes = { 0 };
	vector_for_each(event, &draft->events) {
		if (!event->event.spec.formula)
			continue;
		if (nodes.count == MAX_FORMULAS)
			return xml_error(event->element, "formula",
					 "there are more than %d formulas", MAX_FORMULAS);
		if (!vector_append(&nodes, ((struct node){ .event = event })))
			return error_no_memory();
	}
	// A cycle is reported where it closes. From the built-in end, that is in the user's file.
	vector_for_each(node, &nodes)
		TRY(visit(&nodes, node));
	return NULL;
}
