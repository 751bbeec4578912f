/*
 * The line table of one unit. All zeros is an empty one.
 *
 * It is decoded here because libdwarf 20210528 starts each DWARF 5 sequence in file 0 where the
 * standard has file 1, which puts 4% of glibc's code in the wrong file.
 */
#pragma once

#include "gui-bridge/symbols/dwarf/range_index.h"
#include "gui-bridge/symbols/dwarf/sections.h"
#include "protocol/base/intern.h"

struct source_line {
	uint32_t file; // a number in the unit's list
	uint32_t line; // 0 for code that belongs to none
};

/** What a table needs to know from outside itself. */
struct line_table_origin {
	struct sections *sections;
	uint64_t offset;
	const char *compile_folder; // or NULL
	uint64_t first_code_vaddr;  // sequences below it are of code that the linker discarded
};

struct line_table {
	range_list rows;
	VECTOR(const char *) files;
};

/** Paths are kept in @p strings. */
struct error *line_table_read(struct line_table *table, const struct line_table_origin *origin,
			      struct intern *strings);
void line_table_deinit(struct line_table *table);

bool line_table_find(const struct line_table *table, uint64_t elf_vaddr, struct source_line *out);

/** The path of a file, or NULL. */
const char *line_table_file(const struct line_table *table, uint32_t number);
