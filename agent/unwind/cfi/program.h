/* Runs a function's call frame instructions up to an address: section 6.4.2 of DWARF 5. */
#pragma once

#include "agent/unwind/cfi/entry.h"
#include "agent/unwind/rule.h"

/** A RULE_FRAME, RULE_ENTRY or RULE_BAD. */
struct unwind_rule cfi_make_rule(const struct cfi_section *section, const struct fde *fde,
				 enum machine machine, uint64_t elf_vaddr);
