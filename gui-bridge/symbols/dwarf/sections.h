/* The sections that line tables are in, each read and unpacked by libelf at its first use. */
#pragma once

#include "protocol/elf/elf_file.h"

enum section_id {
	SECTION_LINE,
	SECTION_LINE_STRINGS,
	SECTION_STRINGS,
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

/** The content lasts as long as @p sections. */
struct error *sections_get(struct sections *sections, enum section_id id, struct bytes *out);
