/* Finds a function's entry: by the table of .eh_frame_hdr, or by an index made on first use. */
#pragma once

#include "agent/unwind/cfi/entry.h"
#include "protocol/base/vector.h"

struct cfi_index_entry {
	uint32_t address; // from the table's base
	uint32_t offset;  // in the section
};

/** All zeros is an absent one. */
struct cfi_table {
	struct cfi_section section;
	struct region sorted; // the pairs of .eh_frame_hdr, if it has them in the usual form
	uint64_t base;	      // what their addresses count from, or those of the index
	uint64_t next;	      // the offset of the first entry that the index has not seen
	bool indexed;
	VECTOR(struct cfi_index_entry) index;
};

void cfi_table_deinit(struct cfi_table *table);

/** Takes the pairs from @p header if it can, and gives the address of .eh_frame, or 0. */
uint64_t cfi_table_read_header(struct cfi_table *table, const struct region *header);

bool cfi_table_find(struct cfi_table *table, uint64_t elf_vaddr, struct fde *out) MUST_USE;

static inline size_t cfi_table_memory(const struct cfi_table *table)
{
	return table->index.capacity * sizeof(struct cfi_index_entry);
}
