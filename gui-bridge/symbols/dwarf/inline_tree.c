#include "gui-bridge/symbols/dwarf/inline_tree.h"

/** Entries nested deeper are left out, so that no file can exhaust the stack. */
#define MAX_NESTING 512

struct walk {
	struct inline_tree *tree;
	struct session *session;
	bool types_hold_code;
	unsigned depth;
	uint32_t caller;
	bool kept; // the visit took the entry for its own
};

/** Returns whether to walk the entry's children, which then see its changes to @p walk. */
typedef bool visit_fn(struct walk *walk, Dwarf_Die die);

// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it
static void walk_children(const struct walk *walk, Dwarf_Die parent, visit_fn *visit)
{
	struct session *session = walk->session;
	if (walk->depth == MAX_NESTING)
		return;
	AUTO(die_release) Dwarf_Die die = die_first_child(session, parent);
	while (die && !session->error) {
		struct walk inner = *walk;
		inner.depth++;
		inner.kept = false;
		if (visit(&inner, die))
			walk_children(&inner, die, visit);
		Dwarf_Die next = session_next_sibling(session, die);
		if (next && die_offset(session, next) <= die_offset(session, die))
			session_fail(session,
				     error_create(ERROR_MALFORMED, "its entries form a loop"));
		if (!inner.kept)
			die_release(&die);
		die = next;
	}
}

static bool is_block(unsigned tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void add_function(struct walk *walk, Dwarf_Die die)
{
	struct inline_tree *tree = walk->tree;
	size_t known = tree->function_ranges.count;
	code_ranges_add(walk->session, die, tree->bases, tree->functions.count,
			&tree->function_ranges);
	if (tree->function_ranges.count == known)
		return;
	walk->kept = vector_append(&tree->functions, ((struct inline_function){ .unread = die }));
	if (!walk->kept) {
		tree->function_ranges.count = known;
		session_fail(walk->session, error_no_memory());
	}
}

static bool visit_for_functions(struct walk *walk, Dwarf_Die die)
{
	unsigned tag = die_tag(walk->session, die);
	switch (tag) {
	case DW_TAG_subprogram:
		add_function(walk, die);
		return true; // for lambdas and nested functions
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return walk->types_hold_code;
	default:
		return is_block(tag);
	}
}

static bool visit_for_calls(struct walk *walk, Dwarf_Die die)
{
	struct inline_tree *tree = walk->tree;
	struct session *session = walk->session;
	unsigned tag = die_tag(session, die);
	if (tag != DW_TAG_inlined_subroutine)
		return is_block(tag);
	struct inlined_call call = {
		.callee = die_reference(session, die, DW_AT_abstract_origin),
		.caller = walk->caller,
		.site.file = (uint32_t)die_number(session, die, DW_AT_call_file),
		.site.line = (uint32_t)die_number(session, die, DW_AT_call_line),
	};
	if (!vector_append(&tree->calls, call)) {
		session_fail(session, error_no_memory());
		return false;
	}
	walk->caller = (uint32_t)tree->calls.count;
	code_ranges_add(session, die, tree->bases, walk->caller, &tree->call_ranges);
	return true;
}

static bool is_c(uint64_t language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

void inline_tree_read(struct inline_tree *tree, struct session *session, Dwarf_Die unit)
{
	tree->bases = code_ranges_bases(session, unit);
	struct walk walk = {
		.tree = tree,
		.session = session,
		.types_hold_code = !is_c(die_number(session, unit, DW_AT_language)),
	};
	walk_children(&walk, unit, visit_for_functions);
	range_index_finish(&tree->function_ranges);
}

void inline_tree_deinit(struct inline_tree *tree)
{
	vector_for_each(function, &tree->functions)
		die_release(&function->unread);
	vector_deinit(&tree->functions);
	vector_deinit(&tree->function_ranges);
	vector_deinit(&tree->calls);
	vector_deinit(&tree->call_ranges);
}

static void read_calls(struct inline_tree *tree, struct session *session,
		       struct inline_function *function)
{
	function->first_range = tree->call_ranges.count;
	walk_children(&(struct walk){ .tree = tree, .session = session }, function->unread,
		      visit_for_calls);
	die_release(&function->unread);
	function->range_count = tree->call_ranges.count - function->first_range;
}

const struct inlined_call *inline_tree_find(struct inline_tree *tree, struct session *session,
					    uint64_t elf_vaddr)
{
	const struct range *range = range_index_find(&tree->function_ranges, elf_vaddr);
	if (!range)
		return NULL;
	struct inline_function *function = &tree->functions.items[range->value];
	if (function->unread)
		read_calls(tree, session, function);
	for (size_t i = function->range_count; i-- > 0;) {
		range = &tree->call_ranges.items[function->first_range + i];
		if (range->start <= elf_vaddr && elf_vaddr < range->end)
			return inline_tree_call(tree, range->value);
	}
	return NULL;
}
