#include "gui-bridge/symbols/debug_frame.h"

#include <endian.h>

#include "gui-bridge/symbols/dwarf/sections.h"
#include "protocol/base/file.h"
#include "protocol/link/rules_offer.h"

#define PLAIN_NAME ".debug_frame"
#define GNU_COMPRESSED_NAME ".zdebug_frame"

static const struct elf_section *find_section(const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section_named(file, PLAIN_NAME);
	return section ? section : elf_file_section_named(file, GNU_COMPRESSED_NAME);
}

static bool is_plain(const struct elf_section *section)
{
	return !(section->flags & SHF_COMPRESSED) && !strcmp(section->name, PLAIN_NAME);
}

/** A file may have come from a board, so this is asked before libelf allocates that much. */
static uint64_t unpacked_size(const struct elf_file *file, const struct elf_section *section)
{
	if (is_plain(section))
		return section->size;
	// It is the second word of an Elf_Chdr, or big-endian after the letters "ZLIB".
	bool is_gnu = !(section->flags & SHF_COMPRESSED);
	uint64_t size = 0;
	if (!file_read_at(file->fd, &size, is_gnu ? sizeof(size) : file->word_size,
			  section->file_offset + (is_gnu ? 4 : file->word_size)))
		return 0;
	return is_gnu ? be64toh(size) : le64toh(size);
}

static struct error *unpack(struct image_file *file, struct buffer *out)
{
	TRY(image_file_reopen(file));
	if (unpacked_size(&file->elf, find_section(&file->elf)) > RULES_MAX_SIZE)
		return error_create(ERROR_UNSUPPORTED, "they are larger than %zu MiB",
				    RULES_MAX_SIZE / MIB);
	AUTO(sections_deinit) struct sections sections = { 0 };
	struct bytes content;
	TRY(sections_init(&sections, &file->elf, file->elf.fd));
	TRY(sections_get(&sections, SECTION_FRAME, &content));
	buffer_put(out, content.data, content.size);
	return buffer_check(out);
}

struct error *debug_frame_read(const struct image_record *image, const struct image_files *files,
			       struct buffer *out)
{
	struct image_file *source = NULL;
	vector_for_each(file, &files->list) {
		const struct elf_section *section = find_section(&(*file)->elf);
		if (section && is_plain(section) && (*file)->elf.size == image->size)
			return NULL;
		if (section && !source)
			source = *file;
	}
	if (!source)
		return NULL;
	struct error *error = unpack(source, out);
	image_file_close(source);
	return error ? error_wrap(error, "cannot use the unwind rules of %s", source->path) : NULL;
}
