#include "protocol/elf/function_bounds.h"

#include "protocol/base/reader.h"

#define MAX_TABLE_SIZE (64 * MIB)
#define EXIDX_ENTRY_SIZE 8
#define EXIDX_CANTUNWIND 1

struct scan {
	const struct elf_file *file;
	const struct elf_segment *segment; // that of the last function, or NULL
	struct symbol_table *table;
};

static bool holds_code_at(const struct elf_segment *segment, uint64_t elf_vaddr)
{
	return segment && segment->type == PT_LOAD && (segment->flags & PF_X) &&
	       elf_vaddr - segment->elf_vaddr < segment->file_size;
}

/** Fails outside the code, since the table is then not what we take it for. */
static struct error *add_function(struct scan *scan, uint64_t elf_vaddr, uint64_t size)
{
	if (!size)
		return NULL;
	for (size_t i = 0; !holds_code_at(scan->segment, elf_vaddr); i++) {
		if (i == scan->file->segments.count)
			return error_create(ERROR_MALFORMED, "a function lies outside the code");
		scan->segment = &scan->file->segments.items[i];
	}
	uint64_t within = elf_vaddr - scan->segment->elf_vaddr;
	return symbol_table_add_bounds(scan->table, scan->segment->file_offset + within,
				       MIN(size, scan->segment->file_size - within));
}

/** Compilers give each FDE a start relative to itself and a size, as 4 bytes each. */
static struct error *scan_eh_frame(struct scan *scan, uint64_t elf_vaddr, struct reader table)
{
	while (reader_remaining(&table)) {
		uint64_t start_field = elf_vaddr + table.offset + 8;
		struct reader entry = reader_make(reader_bytes(&table, reader_le(&table, 4)));
		bool is_cie = reader_le(&entry, 4) == 0;
		int32_t distance = (int32_t)reader_le(&entry, 4);
		if (!is_cie)
			TRY(add_function(scan, start_field + (uint64_t)distance,
					 reader_le(&entry, 4)));
	}
	return NULL;
}

/** An entry reaches to the next. Where there were no tables, one stands for many functions. */
static struct error *scan_exidx(struct scan *scan, uint64_t elf_vaddr, struct reader table)
{
	uint32_t start = 0;
	for (bool is_function = false; reader_remaining(&table) >= EXIDX_ENTRY_SIZE;) {
		uint32_t place = (uint32_t)(elf_vaddr + table.offset);
		uint32_t prel31 = (uint32_t)reader_le(&table, 4);
		uint32_t next = (place + (uint32_t)((int32_t)(prel31 << 1) >> 1)) & ~UINT32_C(1);
		if (is_function && next > start)
			TRY(add_function(scan, start, next - start));
		start = next;
		is_function = reader_le(&table, 4) != EXIDX_CANTUNWIND;
	}
	return NULL;
}

typedef struct error *scan_fn(struct scan *scan, uint64_t elf_vaddr, struct reader table);

static struct error *scan_section(struct scan *scan, const char *name, scan_fn *scan_table)
{
	const struct elf_section *section = elf_file_section_named(scan->file, name);
	if (!section)
		return NULL;
	AUTO(buffer_deinit) struct buffer content = { 0 };
	TRY(elf_file_read_section(scan->file, section, MAX_TABLE_SIZE, &content));
	return scan_table(scan, section->elf_vaddr, reader_make(buffer_bytes(&content)));
}

void function_bounds_read(const struct elf_file *file, struct symbol_table *table)
{
	struct scan scan = { .file = file, .table = table };
	error_destroy(scan_section(&scan, ".eh_frame", scan_eh_frame));
	error_destroy(scan_section(&scan, ".ARM.exidx", scan_exidx));
	symbol_table_finish(table);
}
