#include "agent/unwind/tables.h"

#include <sys/stat.h>

#include "agent/unwind/cfi/program.h"
#include "agent/unwind/cfi/table.h"
#include "agent/unwind/exidx.h"
#include "agent/unwind/idioms.h"
#include "agent/unwind/infer/infer.h"
#include "protocol/base/file.h"
#include "protocol/elf/elf_file.h"

/* A program's or a loader's first code makes its calls within this many bytes of the entry. */
#define ENTRY_CALLS_SIZE 72
#define ENTRY_CODE_SIZE 32

struct tables {
	struct code_reader code;
	struct elf_file elf; // only its segments are kept
	struct paged_file file;
	struct paged_file kept_file;
	uint64_t entry;
	int64_t debt; // the work of opening

	struct cfi_table eh_frame;
	struct cfi_table debug_frame;
	struct region exidx;
};

static struct region segment_region(struct tables *tables, const struct elf_segment *segment)
{
	return (struct region){ &tables->file, segment->file_offset, segment->file_size,
				segment->elf_vaddr };
}

/** From an address to the end of its segment. */
static struct region region_from(struct tables *tables, uint64_t elf_vaddr)
{
	vector_for_each(segment, &tables->elf.segments) {
		uint64_t skipped = elf_vaddr - segment->elf_vaddr;
		if (segment->type == PT_LOAD && skipped < segment->file_size)
			return (struct region){ &tables->file, segment->file_offset + skipped,
						segment->file_size - skipped, elf_vaddr };
	}
	return (struct region){ 0 };
}

static struct region section_region(struct tables *tables, const char *name)
{
	const struct elf_section *section = elf_file_section_named(&tables->elf, name);
	if (!section || section->flags & SHF_COMPRESSED)
		return (struct region){ 0 };
	return (struct region){ &tables->file, section->file_offset, section->size,
				section->elf_vaddr };
}

static bool read_code(struct code_reader *code, uint64_t elf_vaddr, void *out, size_t size)
{
	struct region region = region_from(CONTAINER_OF(code, struct tables, code), elf_vaddr);
	return region_read(&region, 0, out, size);
}

/** Segments say where the loaded tables are, even in a file that has lost its sections. */
static void find_tables(struct tables *tables)
{
	size_t word_size = tables->elf.word_size;
	struct region kept = { .file = &tables->kept_file, .size = tables->kept_file.size };
	tables->eh_frame.section =
		(struct cfi_section){ section_region(tables, ".eh_frame"), true, word_size };
	tables->debug_frame.section =
		(struct cfi_section){ kept.size ? kept : section_region(tables, ".debug_frame"),
				      false, word_size };
	uint64_t lowest = UINT64_MAX;
	vector_for_each(segment, &tables->elf.segments) {
		if (segment->type == PT_LOAD)
			lowest = MIN(lowest, segment->elf_vaddr);
	}
	tables->eh_frame.base = tables->debug_frame.base = lowest;

	vector_for_each(segment, &tables->elf.segments) {
		struct region region = segment_region(tables, segment);
		if (segment->type == PT_ARM_EXIDX && tables->elf.machine == EM_ARM)
			tables->exidx = region;
		uint64_t eh_frame = segment->type == PT_GNU_EH_FRAME
					    ? cfi_table_read_header(&tables->eh_frame, &region)
					    : 0;
		if (eh_frame && eh_frame != tables->eh_frame.section.region.elf_vaddr)
			tables->eh_frame.section.region = region_from(tables, eh_frame);
	}
}

static struct error *read_headers(struct tables *tables, struct pages *pages)
{
	struct elf_file *elf = &tables->elf;
	TRY(elf_file_init(elf, tables->file.fd));
	if (!file_read_at(elf->fd, &tables->entry, elf->word_size, offsetof(Elf64_Ehdr, e_entry)))
		return error_create(ERROR_MALFORMED, "its header cannot be read");
	if (elf->machine == EM_ARM)
		tables->entry &= ~(uint64_t)1;
	tables->file = paged_file_make(pages, elf->fd, elf->size);
	struct stat status;
	if (tables->kept_file.fd >= 0 && fstat(tables->kept_file.fd, &status) == 0)
		tables->kept_file =
			paged_file_make(pages, tables->kept_file.fd, (uint64_t)status.st_size);

	tables->file.credit = INT32_MAX;
	find_tables(tables);
	tables->debt =
		(int64_t)(elf->sections.count * sizeof(Elf64_Shdr) + elf->section_names.size);
	vector_deinit(&elf->sections);
	buffer_deinit(&elf->section_names);
	return NULL;
}

struct error *tables_create(struct pages *pages, int elf_fd, int debug_frame_fd,
			    struct tables **out)
{
	struct tables *tables = malloc(sizeof(*tables));
	if (!tables) {
		fd_close(&elf_fd);
		fd_close(&debug_frame_fd);
		return error_no_memory();
	}
	*tables = (struct tables){ .code.read = read_code,
				   .file.fd = elf_fd,
				   .kept_file.fd = debug_frame_fd };
	struct error *error = read_headers(tables, pages);
	if (error)
		tables_destroy(tables);
	else
		*out = tables;
	return error;
}

void tables_destroy(struct tables *tables)
{
	if (!tables)
		return;
	cfi_table_deinit(&tables->eh_frame);
	cfi_table_deinit(&tables->debug_frame);
	elf_file_deinit(&tables->elf);
	fd_close(&tables->file.fd);
	fd_close(&tables->kept_file.fd);
	free(tables);
}

size_t tables_memory(const struct tables *tables)
{
	return sizeof(*tables) + tables->elf.segments.capacity * sizeof(struct elf_segment) +
	       cfi_table_memory(&tables->eh_frame) + cfi_table_memory(&tables->debug_frame);
}

static struct unwind_rule find_in_dwarf(struct tables *tables, enum machine machine,
					uint64_t elf_vaddr)
{
	struct cfi_table *both[] = { &tables->eh_frame, &tables->debug_frame };
	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		struct fde fde;
		if (cfi_table_find(both[i], elf_vaddr, &fde))
			return cfi_make_rule(&both[i]->section, &fde, machine, elf_vaddr);
	}
	return (struct unwind_rule){ .kind = RULE_NONE };
}

/** Tables seldom say so of the code that a process starts in. */
static bool is_near_entry(const struct tables *tables, struct code_point point)
{
	return tables->entry && point.address - point.is_return - tables->entry <
					(point.is_return ? ENTRY_CALLS_SIZE : ENTRY_CODE_SIZE);
}

/** @p point has an ELF address. */
static struct unwind_rule choose_rule(struct tables *tables, enum machine machine,
				      struct code_point point)
{
	struct unwind_rule rule = idioms_find_system_call(machine, &tables->code, point);
	if (rule.kind != RULE_NONE)
		return rule;

	uint64_t elf_vaddr = point.address - point.is_return;
	rule = find_in_dwarf(tables, machine, elf_vaddr);
	bool has_dwarf = rule.kind == RULE_FRAME;
	if (rule.kind == RULE_NONE)
		rule = exidx_find_rule(&tables->exidx, &tables->code, elf_vaddr);
	if (rule.kind == RULE_NONE && is_near_entry(tables, point))
		rule.kind = RULE_ENTRY;
	if (rule.kind == RULE_ENTRY || (rule.kind == RULE_FRAME && point.is_return))
		return rule;
	if (machine == MACHINE_X86_64)
		return rule.kind == RULE_NONE ? idioms_find_frameless(machine, &tables->code, point)
					      : rule;

	// A sample may fall in a prologue or an epilogue, of which EXIDX knows nothing, and of
	// which some compilers' DWARF knows only the former.
	struct unwind_rule inferred;
	enum inference inference = infer_rule(machine, &tables->code, point, &inferred);
	if (inference == INFERRED_NOTHING || (inference == INFERRED_LIKELY && has_dwarf))
		return rule;
	inferred.flags |= rule.kind == RULE_FRAME ? 0 : RULE_INFERRED;
	return inferred;
}

struct unwind_rule tables_find_rule(struct tables *tables, enum machine machine,
				    struct code_point point, int64_t *credit)
{
	static const uint16_t elf_machines[MACHINE_COUNT] = {
		[MACHINE_X86_64] = EM_X86_64, [MACHINE_ARM64] = EM_AARCH64, [MACHINE_ARM32] = EM_ARM
	};
	uint64_t elf_vaddr;
	if (!elf_machines[machine] || elf_machines[machine] != tables->elf.machine ||
	    !elf_file_offset_to_vaddr(&tables->elf, point.address - point.is_return, &elf_vaddr))
		return (struct unwind_rule){ .kind = RULE_NONE };
	point.address = elf_vaddr + point.is_return;

	int64_t before = *credit - tables->debt;
	tables->debt = 0;
	tables->file.credit = tables->kept_file.credit = before;
	struct unwind_rule rule = choose_rule(tables, machine, point);
	*credit = tables->file.credit - (before - tables->kept_file.credit);
	return rule;
}
