/* The entries of .eh_frame and .debug_frame: see section 6.4.1 of DWARF 5, and the LSB. */
#pragma once

#include "agent/unwind/pages.h"

struct cfi_section {
	struct region region;
	bool is_eh_frame;
	size_t word_size;
};

/** A stretch of a section. */
struct cfi_span {
	uint64_t offset;
	uint64_t size;
};

/** What several functions have in common. */
struct cie {
	uint64_t offset;
	uint64_t code_factor;
	int64_t data_factor;
	uint64_t return_column;
	unsigned address_encoding;
	bool has_augmentation;
	struct cfi_span instructions; // their offset is 0 until a CIE has been read
};

/** One function. */
struct fde {
	struct cie cie;
	uint64_t elf_vaddr;
	uint64_t size;
	struct cfi_span instructions;
};

enum cfi_entry {
	CFI_END,   // or nothing more can be read
	CFI_OTHER, // a CIE, or an FDE that makes no sense
	CFI_FDE,
};

/**
 * Reads the entry at @p offset, and moves that on to the next one. @p fde is all zeros at first,
 * and saves reading a CIE again if it is kept from call to call.
 */
enum cfi_entry cfi_read_entry(const struct cfi_section *section, uint64_t *offset, struct fde *fde);
