/*
 * Simplifies the DWARF expressions of unwind tables, once for each address, so that none has to be
 * run for a sample. That covers PLT stubs, realigned stacks and hand-written cryptography.
 */
#pragma once

#include "protocol/base/bytes.h"
#include "protocol/base/macros.h"

/** A register plus an offset; or, if it is indirect, the word at that address plus an addend. */
struct cfi_address {
	uint64_t base;
	uint64_t offset;
	bool is_indirect;
	uint64_t addend;
};

/** False if it does not come down to that. The register @p pc_column stands for @p elf_vaddr. */
bool cfi_simplify(struct bytes expression, uint64_t pc_column, uint64_t elf_vaddr,
		  struct cfi_address *out) MUST_USE;
