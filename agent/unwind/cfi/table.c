#include "agent/unwind/cfi/table.h"

#include "agent/unwind/cfi/encoding.h"

#define PAIR_SIZE 8
#define MAX_INDEX_ENTRIES (256 * KIB)

void cfi_table_deinit(struct cfi_table *table)
{
	vector_deinit(&table->index);
}

uint64_t cfi_table_read_header(struct cfi_table *table, const struct region *header)
{
	uint8_t bytes[24];
	size_t size = (size_t)MIN(header->size, sizeof(bytes)), word = table->section.word_size;
	if (size < 4 || !region_read(header, 0, bytes, size) || bytes[0] != 1)
		return 0;
	struct reader reader = reader_make(bytes_make(bytes, size));
	reader_bytes(&reader, 4); // The version, and the encodings of the three fields that follow.
	uint64_t eh_frame = cfi_read_pointer(&reader, bytes[1], word, header->elf_vaddr);
	if (reader_failed(&reader))
		return 0;
	uint64_t count = cfi_read_pointer(&reader, bytes[2], word, header->elf_vaddr);
	if (!reader_failed(&reader) && bytes[3] == (POINTER_FROM_HEADER | POINTER_S32) && count &&
	    count <= (header->size - reader.offset) / PAIR_SIZE) {
		table->sorted = (struct region){ .file = header->file,
						 .file_offset = header->file_offset + reader.offset,
						 .size = count * PAIR_SIZE };
		table->base = header->elf_vaddr;
	}
	return eh_frame;
}

static int compare_entries(const void *left, const void *right)
{
	const struct cfi_index_entry *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

/** False if the file's credit ran out first. The next call then goes on from there. */
static bool build_index(struct cfi_table *table)
{
	struct fde fde = { 0 };
	while (table->next <= UINT32_MAX && table->index.count < MAX_INDEX_ENTRIES) {
		uint64_t next = table->next;
		enum cfi_entry kind = cfi_read_entry(&table->section, &next, &fde);
		if (table->section.region.file->credit < 0)
			return false;
		if (kind == CFI_END)
			break;
		// Linkers leave the entries of dropped functions, at 0 or at the very top.
		uint64_t address = fde.elf_vaddr - table->base;
		struct cfi_index_entry entry = { (uint32_t)address, (uint32_t)table->next };
		if (kind == CFI_FDE && fde.elf_vaddr && fde.size && address < UINT32_MAX - 1 &&
		    !vector_append(&table->index, entry))
			break;
		table->next = next;
	}
	vector_sort(&table->index, compare_entries);
	table->indexed = true;
	return true;
}

/** The address of the function at @p position in order of address, and its entry's offset. */
static bool read_pair(const struct cfi_table *table, uint64_t position, uint64_t *elf_vaddr,
		      uint64_t *offset)
{
	if (!table->sorted.size) {
		*elf_vaddr = table->base + table->index.items[position].address;
		*offset = table->index.items[position].offset;
		return true;
	}
	uint8_t pair[PAIR_SIZE];
	if (!region_read(&table->sorted, position * PAIR_SIZE, pair, sizeof(pair)))
		return false;
	struct reader reader = reader_make(bytes_make(pair, sizeof(pair)));
	*elf_vaddr = table->base + (uint64_t)cfi_read_signed(&reader, 4);
	*offset = table->base + (uint64_t)cfi_read_signed(&reader, 4) -
		  table->section.region.elf_vaddr;
	return true;
}

bool cfi_table_find(struct cfi_table *table, uint64_t elf_vaddr, struct fde *out)
{
	if (!table->section.region.size ||
	    (!table->sorted.size && !table->indexed && !build_index(table)))
		return false;
	uint64_t low = 0, high = table->sorted.size / PAIR_SIZE + table->index.count;
	uint64_t found = UINT64_MAX;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2, start, offset;
		if (!read_pair(table, middle, &start, &offset))
			return false;
		if (start > elf_vaddr) {
			high = middle;
		} else {
			low = middle + 1;
			found = offset;
		}
	}
	*out = (struct fde){ 0 };
	return cfi_read_entry(&table->section, &found, out) == CFI_FDE &&
	       elf_vaddr - out->elf_vaddr < out->size;
}
