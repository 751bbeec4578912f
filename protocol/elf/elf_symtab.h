/* One symbol table section of an ELF file, read into memory with its names. */
#pragma once

#include "protocol/elf/elf_file.h"

struct elf_symbol {
	struct bytes name; // without its version
	uint64_t value;
	uint64_t size;
	uint8_t type;
	uint8_t binding;
	uint16_t section;
	bool old_version; // kept only for programs that were linked long ago
};

/** All zeros is an empty table. */
struct elf_symtab {
	size_t count;
	size_t word_size;
	struct buffer entries;
	struct buffer names;
	struct buffer versions;
};

/** @p section is of type SHT_SYMTAB or SHT_DYNSYM. @p symtab starts empty. */
struct error *elf_symtab_read(struct elf_symtab *symtab, const struct elf_file *file,
			      const struct elf_section *section);
void elf_symtab_deinit(struct elf_symtab *symtab);

/** All zeros beyond the table's end. */
struct elf_symbol elf_symtab_get(const struct elf_symtab *symtab, uint64_t index);
