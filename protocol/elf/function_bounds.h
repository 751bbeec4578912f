/* Where the functions of a stripped image begin and end, which its unwind tables still tell. */
#pragma once

#include "protocol/elf/elf_file.h"
#include "protocol/elf/symbol_table.h"

/**
 * Adds symbols with empty names to @p table, by file offset, and finishes it. An .eh_frame or
 * .ARM.exidx that is corrupt or too large gives fewer, or none.
 */
void function_bounds_read(const struct elf_file *file, struct symbol_table *table);
