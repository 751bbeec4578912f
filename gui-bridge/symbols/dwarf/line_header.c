#include "gui-bridge/symbols/dwarf/line_header.h"

#include <dwarf.h>

struct parser {
	struct reader reader;
	size_t offset_size;
	struct sections *sections;
};

/** A terminated string, or "" once the reader has failed. */
static const char *read_string(struct reader *reader)
{
	size_t left = reader_remaining(reader);
	size_t size = left ? strnlen((const char *)reader->data + reader->offset, left) : 0;
	struct bytes text = reader_bytes(reader, size + 1);
	return text.size ? (const char *)text.data : "";
}

static struct error *read_string_at_offset(struct parser *parser, enum section_id id,
					   const char **out)
{
	struct bytes content;
	TRY(sections_get(parser->sections, id, &content));
	struct reader strings = reader_make(content);
	reader_bytes(&strings, reader_le(&parser->reader, parser->offset_size));
	*out = read_string(&strings);
	if (reader_failed(&strings))
		reader_fail(&parser->reader);
	return NULL;
}

/** Sets whichever of @p text and @p number the form holds. */
static struct error *read_value(struct parser *parser, uint64_t form, const char **text,
				uint64_t *number)
{
	struct reader *reader = &parser->reader;
	switch (form) {
	case DW_FORM_line_strp:
		return read_string_at_offset(parser, SECTION_LINE_STRINGS, text);
	case DW_FORM_strp:
		return read_string_at_offset(parser, SECTION_STRINGS, text);
	case DW_FORM_string:
		*text = read_string(reader);
		break;
	case DW_FORM_udata:
		*number = reader_varint(reader);
		break;
	case DW_FORM_data1:
		*number = reader_le(reader, 1);
		break;
	case DW_FORM_data2:
		*number = reader_le(reader, 2);
		break;
	case DW_FORM_data4:
		*number = reader_le(reader, 4);
		break;
	case DW_FORM_data8:
		*number = reader_le(reader, 8);
		break;
	case DW_FORM_data16:
		reader_bytes(reader, 16);
		break;
	case DW_FORM_block:
		reader_sized(reader);
		break;
	default:
		reader_fail(reader);
	}
	return NULL;
}

/** Since DWARF 5: the fields of an entry, each a content type and a form, and then the entries. */
static struct error *read_paths(struct parser *parser, line_path_list *out)
{
	struct reader *reader = &parser->reader;
	uint64_t field_count = reader_le(reader, 1);
	const struct reader first_field = *reader;
	for (uint64_t i = 0; i < 2 * field_count; i++)
		reader_varint(reader);
	uint64_t count = reader_varint(reader);
	if (count > reader_remaining(reader))
		reader_fail(reader);

	while (out->count < count && !reader_failed(reader)) {
		struct line_path path = { 0 };
		struct reader fields = first_field;
		for (uint64_t i = 0; i < field_count; i++) {
			uint64_t type = reader_varint(&fields), number = 0;
			const char *text = NULL;
			TRY(read_value(parser, reader_varint(&fields), &text, &number));
			if (type == DW_LNCT_path)
				path.name = text;
			else if (type == DW_LNCT_directory_index)
				path.folder = number;
		}
		if (!vector_append(out, path))
			return error_no_memory();
	}
	return NULL;
}

/** Before DWARF 5: entries from number 1, up to an empty name. */
static struct error *read_old_paths(struct reader *reader, bool are_files, line_path_list *out)
{
	for (struct line_path path = { 0 }; vector_append(out, path);) {
		path.name = read_string(reader);
		if (!path.name[0])
			return NULL;
		if (are_files) {
			path.folder = reader_varint(reader);
			reader_varint(reader); // its time
			reader_varint(reader); // its size
		}
	}
	return error_no_memory();
}

/** Leaves the parser on the fields after header_length, and returns the version. */
static uint64_t read_lengths(struct parser *parser, struct bytes *program)
{
	struct reader table = sections_take_table(&parser->reader, &parser->offset_size);
	uint64_t version = reader_le(&table, 2);
	if (version >= 5)
		reader_bytes(&table, 2); // address_size, segment_selector_size
	parser->reader = reader_make(reader_bytes(&table, reader_le(&table, parser->offset_size)));
	*program = reader_bytes(&table, reader_remaining(&table));
	return version;
}

struct error *line_header_read(struct line_header *header, struct sections *sections,
			       uint64_t offset)
{
	struct bytes content;
	TRY(sections_get(sections, SECTION_LINE, &content));
	struct parser parser = { .reader = reader_make(content), .sections = sections };
	struct reader *reader = &parser.reader;
	reader_bytes(reader, offset);
	uint64_t version = read_lengths(&parser, &header->program);

	header->instruction_size = (uint8_t)reader_le(reader, 1);
	if (version >= 4)
		reader_bytes(reader, 1); // maximum_operations_per_instruction, for VLIW
	reader_bytes(reader, 1);	 // default_is_stmt
	header->line_base = (int8_t)reader_le(reader, 1);
	header->line_range = (uint8_t)reader_le(reader, 1);
	header->opcode_base = (uint8_t)reader_le(reader, 1);
	header->operand_counts = reader_bytes(reader, header->opcode_base - UINT64_C(1));
	if (version >= 5) {
		TRY(read_paths(&parser, &header->folders));
		TRY(read_paths(&parser, &header->files));
	} else {
		TRY(read_old_paths(reader, false, &header->folders));
		TRY(read_old_paths(reader, true, &header->files));
	}
	if (reader_failed(reader) || version < 2 || version > 5 || header->line_range == 0)
		return error_create(ERROR_MALFORMED, "a line table has a bad header");
	return NULL;
}

void line_header_deinit(struct line_header *header)
{
	vector_deinit(&header->folders);
	vector_deinit(&header->files);
}
