/* The addresses of the code that an entry describes. */
#pragma once

#include "gui-bridge/symbols/dwarf/die.h"
#include "gui-bridge/symbols/dwarf/range_index.h"

/** What the lists of ranges in a unit are relative to. */
struct range_bases {
	uint64_t address;
	uint64_t list_offsets; // in .debug_rnglists
};

/**
 * Checks the headers in .debug_rnglists. Call it before the first unit is read: libdwarf 20210528
 * frees memory twice on meeting a bad one.
 */
struct error *code_ranges_check(struct session *session);

struct range_bases code_ranges_bases(struct session *session, Dwarf_Die unit);

/** Appends the ranges of @p die, each with @p value. An error stays with the session. */
void code_ranges_add(struct session *session, Dwarf_Die die, struct range_bases bases,
		     uint64_t value, range_list *out);
