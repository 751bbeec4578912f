/*
 * The tables of .ARM.exidx and .ARM.extab: see the Exception Handling ABI for the Arm Architecture.
 * They are made for exceptions, so they hold only between a function's prologue and its epilogue.
 */
#pragma once

#include "agent/unwind/pages.h"
#include "agent/unwind/rule.h"

/** RULE_NONE where the table says that it cannot unwind, as it does of all code without entries. */
struct unwind_rule exidx_find_rule(const struct region *table, struct code_reader *image,
				   uint64_t elf_vaddr);
