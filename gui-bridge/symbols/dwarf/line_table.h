/* The line table of one unit. All zeros is an empty one. */
#pragma once

#include "gui-bridge/symbols/dwarf/die.h"
#include "protocol/base/intern.h"

struct source_line {
	uint32_t file; // a number in the unit's list
	uint32_t line; // 0 for code that belongs to none
};

struct line_table {
	range_list rows;
	VECTOR(const char *) files;
};

/** Paths are kept in @p strings. An error stays with the session. */
void line_table_read(struct line_table *table, struct session *session, Dwarf_Die unit,
		     struct intern *strings);
void line_table_deinit(struct line_table *table);

bool line_table_find(const struct line_table *table, uint64_t elf_vaddr, struct source_line *out);

/** The path of a file, or NULL. */
const char *line_table_file(const struct line_table *table, uint32_t number);
