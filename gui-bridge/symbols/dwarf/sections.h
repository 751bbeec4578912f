/* The sections that are decoded without libdwarf, each read and unpacked by libelf at its first
 * use. */
#pragma once

#include "protocol/base/reader.h"
#include "protocol/elf/elf_file.h"

enum section_id {
	SECTION_LINE,
	SECTION_LINE_STRINGS,
	SECTION_STRINGS,
	SECTION_RANGE_LISTS,
	SECTION_FRAME,
	SECTION_COUNT,
};

struct sections {
	struct Elf *elf;
	size_t indexes[SECTION_COUNT]; // 0 for one that is absent
	bool has_gnu_name[SECTION_COUNT];
	struct bytes contents[SECTION_COUNT];
};

/** @p fd is the same file as @p file, and stays open for as long as @p sections is used. */
struct error *sections_init(struct sections *sections, const struct elf_file *file, int fd);

/** Accepts all zeros. */
void sections_deinit(struct sections *sections);

static inline bool sections_have(const struct sections *sections, enum section_id id)
{
	return sections->indexes[id] != 0;
}

/** The content lasts as long as @p sections. */
struct error *sections_get(struct sections *sections, enum section_id id, struct bytes *out);

/** Takes a table that begins with its length, whose form also gives the size of offsets in it. */
struct reader sections_take_table(struct reader *section, size_t *offset_size);
