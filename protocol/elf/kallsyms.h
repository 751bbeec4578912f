/* The functions of a running kernel and its modules, from the text of /proc/kallsyms. */
#pragma once

#include "protocol/elf/symbol_table.h"

#define KALLSYMS_MAX_SIZE (128 * MIB)

/**
 * Fills and finishes an empty table, by run-time address. Lines may come in any order, and bad ones
 * are skipped. Fails if the kernel hid its addresses. On failure the table is empty.
 */
struct error *kallsyms_parse(struct bytes text, struct symbol_table *table);

/** The same for the rest of a file. */
struct error *kallsyms_read(int fd, struct symbol_table *table);
