#include "gui-bridge/symbols/dwarf/line_table.h"

#include "gui-bridge/symbols/dwarf/source_path.h"

struct header {
	struct session *session;
	Dwarf_Line_Context context;
	Dwarf_Unsigned version;
	const char *compile_folder;
};

/** Folder 0 is where the compiler ran. Only since DWARF 5 does the table list it. */
static void put_folder(const struct header *header, Dwarf_Unsigned number, struct buffer *path)
{
	struct session *session = header->session;
	const char *folder = NULL;
	if (number || header->version >= 5)
		session_ok(session,
			   dwarf_srclines_include_dir_data(header->context, (Dwarf_Signed)number,
							   &folder, &session->pending));
	if (number || !folder)
		source_path_join(path, header->compile_folder);
	source_path_join(path, folder);
}

static struct error *read_files(struct line_table *table, const struct header *header,
				struct intern *strings)
{
	struct session *session = header->session;
	Dwarf_Signed first = 0, count = 0, end = 0;
	if (!session_ok(session, dwarf_srclines_files_indexes(header->context, &first, &count, &end,
							      &session->pending)))
		return NULL;
	if (!vector_resize(&table->files, (size_t)end))
		return error_no_memory();
	AUTO(buffer_deinit) struct buffer path = { 0 };
	for (Dwarf_Signed i = first; i < end; i++) {
		const char *name = NULL;
		Dwarf_Unsigned folder = 0;
		if (!session_ok(session,
				dwarf_srclines_files_data_b(header->context, i, &name, &folder,
							    NULL, NULL, NULL, &session->pending)))
			break;
		path.size = 0;
		put_folder(header, folder, &path);
		source_path_join(&path, name);
		TRY(buffer_check(&path));
		uint32_t number = intern_add(strings, buffer_bytes(&path));
		if (number == INTERN_NONE)
			return error_no_memory();
		table->files.items[i] = intern_string(strings, number);
	}
	return NULL;
}

struct row {
	Dwarf_Addr address;
	Dwarf_Unsigned file;
	Dwarf_Unsigned line;
	Dwarf_Bool ends_sequence;
};

static bool read_row(struct session *session, Dwarf_Line line, struct row *out)
{
	Dwarf_Error *pending = &session->pending;
	return session_ok(session, dwarf_lineaddr(line, &out->address, pending)) &&
	       session_ok(session, dwarf_line_srcfileno(line, &out->file, pending)) &&
	       session_ok(session, dwarf_lineno(line, &out->line, pending)) &&
	       session_ok(session, dwarf_lineendsequence(line, &out->ends_sequence, pending));
}

/** A row holds until the next, so of several at one address the last counts. */
static struct error *read_rows(struct line_table *table, const struct header *header)
{
	struct session *session = header->session;
	Dwarf_Line *lines = NULL;
	Dwarf_Signed count = 0;
	if (!session_ok(session, dwarf_srclines_from_linecontext(header->context, &lines, &count,
								 &session->pending)))
		return NULL;
	struct row last = { .ends_sequence = true }, row;
	bool live = false;
	for (Dwarf_Signed i = 0; i < count && read_row(session, lines[i], &row); i++, last = row) {
		struct range range = { last.address, row.address,
				       last.file << 32 | (uint32_t)last.line };
		if (last.ends_sequence)
			live = session_has_code_at(session, row.address);
		else if (row.address < last.address) // It began at -1, lld's mark of dead code.
			live = false;
		else if (live && range.start < range.end && !vector_append(&table->rows, range))
			return error_no_memory();
	}
	range_index_finish(&table->rows);
	return NULL;
}

void line_table_read(struct line_table *table, struct session *session, Dwarf_Die unit,
		     struct intern *strings)
{
	struct header header = {
		.session = session,
		.compile_folder = die_string(session, unit, DW_AT_comp_dir),
	};
	Dwarf_Small table_count = 0;
	if (!session_ok(session, dwarf_srclines_b(unit, &header.version, &table_count,
						  &header.context, &session->pending)))
		return;
	session_fail(session, read_files(table, &header, strings));
	session_fail(session, read_rows(table, &header));
	dwarf_srclines_dealloc_b(header.context);
}

void line_table_deinit(struct line_table *table)
{
	vector_deinit(&table->rows);
	vector_deinit(&table->files);
}

bool line_table_find(const struct line_table *table, uint64_t elf_vaddr, struct source_line *out)
{
	const struct range *row = range_index_find(&table->rows, elf_vaddr);
	if (row)
		*out = (struct source_line){ (uint32_t)(row->value >> 32), (uint32_t)row->value };
	return row != NULL;
}

const char *line_table_file(const struct line_table *table, uint32_t number)
{
	return number < table->files.count ? table->files.items[number] : NULL;
}
