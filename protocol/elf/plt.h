/*
 * Names for the stubs through which a program calls into libraries.
 *
 * Linkers differ in the size and order of stubs, so each is decoded to find the slot that it jumps
 * through, and named after that slot's relocation.
 */
#pragma once

#include "protocol/elf/elf_file.h"
#include "protocol/elf/symbol_table.h"

/**
 * Adds NAME@plt for the stubs of an x86-64, AArch64 or Arm file, by file offset. The finished
 * symbols of @p table name the stubs of the file's own indirect functions.
 */
struct error *plt_add_symbols(const struct elf_file *file, struct symbol_table *table);
