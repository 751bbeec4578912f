#include "protocol/elf/elf_symtab.h"

#include "protocol/base/reader.h"
#include "protocol/elf/symbol_table.h"

#define MAX_ENTRIES_SIZE (64 * MIB)
#define MAX_NAMES_SIZE (256 * MIB)
#define VERSION_HIDDEN 0x8000

static size_t entry_size(const struct elf_symtab *symtab)
{
	return symtab->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct error *elf_symtab_read(struct elf_symtab *symtab, const struct elf_file *file,
			      const struct elf_section *section)
{
	const struct elf_section *names = elf_file_section_at(file, section->link);
	if (!names || names->type != SHT_STRTAB)
		return error_create(ERROR_MALFORMED, "its symbol table has no names");
	TRY(elf_file_read_section(file, section, MAX_ENTRIES_SIZE, &symtab->entries));
	TRY(elf_file_read_section(file, names, MAX_NAMES_SIZE, &symtab->names));
	const struct elf_section *versions = elf_file_section_of_type(file, SHT_GNU_versym);
	if (versions && section->type == SHT_DYNSYM)
		TRY(elf_file_read_section(file, versions, MAX_ENTRIES_SIZE, &symtab->versions));
	symtab->word_size = file->word_size;
	symtab->count = symtab->entries.size / entry_size(symtab);
	return NULL;
}

void elf_symtab_deinit(struct elf_symtab *symtab)
{
	buffer_deinit(&symtab->entries);
	buffer_deinit(&symtab->names);
	buffer_deinit(&symtab->versions);
}

/** In .symtab a version is part of the name: NAME@@CURRENT or NAME@OLD. */
static void set_name(struct elf_symbol *symbol, const struct buffer *names, uint64_t offset)
{
	if (offset >= names->size)
		return;
	const char *name = (const char *)names->data + offset;
	size_t size = strnlen(name, MIN(names->size - (size_t)offset, SYMBOL_MAX_NAME_SIZE));
	const char *at = memchr(name, '@', size);
	symbol->name = bytes_make(name, at ? (size_t)(at - name) : size);
	symbol->old_version = at && at + 1 < name + size && at[1] != '@';
}

struct elf_symbol elf_symtab_get(const struct elf_symtab *symtab, uint64_t index)
{
	struct elf_symbol symbol = { 0 };
	if (index >= symtab->count)
		return symbol;
	struct reader reader = reader_make(buffer_bytes(&symtab->entries));
	reader_bytes(&reader, index * entry_size(symtab));
	set_name(&symbol, &symtab->names, reader_le(&reader, 4));
	if (symtab->word_size == 4) {
		symbol.value = reader_le(&reader, 4);
		symbol.size = reader_le(&reader, 4);
	}
	uint8_t info = (uint8_t)reader_le(&reader, 1);
	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	reader_bytes(&reader, 1); // st_other
	symbol.section = (uint16_t)reader_le(&reader, 2);
	if (symtab->word_size == 8) {
		symbol.value = reader_le(&reader, 8);
		symbol.size = reader_le(&reader, 8);
	}

	reader = reader_make(buffer_bytes(&symtab->versions));
	reader_bytes(&reader, index * 2);
	if (reader_le(&reader, 2) & VERSION_HIDDEN)
		symbol.old_version = true;
	return symbol;
}
