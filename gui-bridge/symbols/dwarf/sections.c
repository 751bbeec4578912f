#include "gui-bridge/symbols/dwarf/sections.h"

#include <gelf.h>

#define LENGTH_OF_DWARF64 0xffffffff

/** Each has a second name, under which old linkers stored it compressed. */
static const char *const names[SECTION_COUNT][2] = {
	[SECTION_LINE] = { ".debug_line", ".zdebug_line" },
	[SECTION_LINE_STRINGS] = { ".debug_line_str", ".zdebug_line_str" },
	[SECTION_STRINGS] = { ".debug_str", ".zdebug_str" },
	[SECTION_RANGE_LISTS] = { ".debug_rnglists", ".zdebug_rnglists" },
	[SECTION_FRAME] = { ".debug_frame", ".zdebug_frame" },
};

static struct error *libelf_error(void)
{
	return error_create(ERROR_MALFORMED, "libelf reports %s", elf_errmsg(-1));
}

struct error *sections_init(struct sections *sections, const struct elf_file *file, int fd)
{
	elf_version(EV_CURRENT);
	*sections = (struct sections){ .elf = elf_begin(fd, ELF_C_READ, NULL) };
	for (size_t id = 0; id < SECTION_COUNT; id++) {
		const struct elf_section *section = elf_file_section_named(file, names[id][0]);
		sections->has_gnu_name[id] = !section;
		if (!section)
			section = elf_file_section_named(file, names[id][1]);
		if (section)
			sections->indexes[id] = (size_t)(section - file->sections.items);
	}
	return sections->elf ? NULL : libelf_error();
}

void sections_deinit(struct sections *sections)
{
	elf_end(TAKE(sections->elf));
}

static struct error *load(struct sections *sections, enum section_id id)
{
	if (!sections_have(sections, id))
		return error_create(ERROR_MALFORMED, "it lacks %s", names[id][0]);
	Elf_Scn *section = elf_getscn(sections->elf, sections->indexes[id]);
	GElf_Shdr header;
	if (!gelf_getshdr(section, &header) ||
	    ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0) ||
	    (sections->has_gnu_name[id] && elf_compress_gnu(section, 0, 0) < 0))
		return libelf_error();
	const Elf_Data *data = elf_getdata(section, NULL);
	if (!data)
		return libelf_error();
	sections->contents[id] = bytes_make(data->d_buf, data->d_buf ? data->d_size : 0);
	return NULL;
}

struct error *sections_get(struct sections *sections, enum section_id id, struct bytes *out)
{
	if (!sections->contents[id].data)
		TRY(load(sections, id));
	*out = sections->contents[id];
	return NULL;
}

struct reader sections_take_table(struct reader *section, size_t *offset_size)
{
	uint64_t length = reader_le(section, 4);
	*offset_size = length == LENGTH_OF_DWARF64 ? 8 : 4;
	if (length == LENGTH_OF_DWARF64)
		length = reader_le(section, 8);
	return reader_make(reader_bytes(section, length));
}
