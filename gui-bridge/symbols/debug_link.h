/* A .gnu_debuglink section: the name and checksum of the file that holds a program's DWARF. */
#pragma once

#include <limits.h>

#include "protocol/elf/elf_file.h"

struct debug_link {
	char name[NAME_MAX + 1]; // never has a slash
	uint32_t crc;
};

/** False if the file has no link, or a bad one. */
bool debug_link_read(const struct elf_file *file, struct debug_link *out) MUST_USE;

/** Whether @p debug has the checksum. This reads all of it. */
bool debug_link_matches(const struct debug_link *link, const struct elf_file *debug);
