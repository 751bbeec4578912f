#include "gui-bridge/symbols/dwarf/code_ranges.h"

#include "protocol/base/reader.h"

/** Where the ranges of one entry go. */
struct range_sink {
	struct session *session;
	uint64_t value;
	range_list *out;
};

struct error *code_ranges_check(struct session *session)
{
	if (!sections_have(&session->sections, SECTION_RANGE_LISTS))
		return NULL;
	struct bytes content;
	TRY(sections_get(&session->sections, SECTION_RANGE_LISTS, &content));
	for (struct reader all = reader_make(content); reader_remaining(&all);) {
		size_t offset_size;
		struct reader table = sections_take_table(&all, &offset_size);
		uint64_t version = reader_le(&table, 2), address_size = reader_le(&table, 1);
		uint64_t segment_size = reader_le(&table, 1), offset_count = reader_le(&table, 4);
		reader_bytes(&table, offset_count * offset_size);
		if (reader_failed(&table) || version != 5 ||
		    (address_size != 4 && address_size != 8) || segment_size != 0)
			return error_create(ERROR_MALFORMED, "a table of ranges has a bad header");
	}
	return NULL;
}

struct range_bases code_ranges_bases(struct session *session, Dwarf_Die unit)
{
	return (struct range_bases){ die_low_pc(session, unit),
				     die_reference(session, unit, DW_AT_rnglists_base) };
}

static void add_range(const struct range_sink *sink, uint64_t start, uint64_t end)
{
	if (start < end && session_has_code_at(sink->session, start) &&
	    !vector_append(sink->out, ((struct range){ start, end, sink->value })))
		session_fail(sink->session, error_no_memory());
}

static void add_low_to_high(const struct range_sink *sink, Dwarf_Die die)
{
	struct session *session = sink->session;
	Dwarf_Addr high = 0;
	Dwarf_Half form = 0;
	enum Dwarf_Form_Class class = DW_FORM_CLASS_UNKNOWN;
	if (!session_ok(session, dwarf_highpc_b(die, &high, &form, &class, &session->pending)))
		return;
	uint64_t low = die_low_pc(session, die);
	add_range(sink, low, class == DW_FORM_CLASS_CONSTANT ? low + high : high);
}

/** From .debug_ranges, up to DWARF 4. */
static void add_old_list(const struct range_sink *sink, uint64_t offset, Dwarf_Die die,
			 uint64_t base)
{
	struct session *session = sink->session;
	Dwarf_Ranges *entries = NULL;
	Dwarf_Signed count = 0;
	Dwarf_Off real_offset;
	Dwarf_Unsigned size;
	if (!session_ok(session, dwarf_get_ranges_b(session->debug, offset, die, &real_offset,
						    &entries, &count, &size, &session->pending)))
		return;
	for (const Dwarf_Ranges *entry = entries; entry < entries + count; entry++) {
		if (entry->dwr_type == DW_RANGES_ADDRESS_SELECTION)
			base = entry->dwr_addr2;
		else if (entry->dwr_type == DW_RANGES_ENTRY)
			add_range(sink, base + entry->dwr_addr1, base + entry->dwr_addr2);
	}
	session_free_ranges(session, entries, count);
}

/** Reads an index into .debug_addr. */
static uint64_t read_indexed_address(struct session *session, Dwarf_Die die, struct reader *list)
{
	Dwarf_Addr address = 0;
	if (!session_ok(session, dwarf_debug_addr_index_to_addr(die, reader_varint(list), &address,
								&session->pending)))
		reader_fail(list);
	return address;
}

/** Section 2.17.3 of DWARF 5. Releases of libdwarf differ on the base, and trust the indexes. */
static void add_entries(const struct range_sink *sink, Dwarf_Die die, struct reader *list,
			uint64_t base)
{
	struct session *session = sink->session;
	Dwarf_Half size = 0;
	session_ok(session, dwarf_get_die_address_size(die, &size, &session->pending));
	size = MIN(size, sizeof(uint64_t));
	for (uint64_t kind; (kind = reader_le(list, 1)) != DW_RLE_end_of_list;) {
		uint64_t start = 0, end = 0;
		switch (kind) {
		case DW_RLE_base_address:
			base = reader_le(list, size);
			break;
		case DW_RLE_base_addressx:
			base = read_indexed_address(session, die, list);
			break;
		case DW_RLE_offset_pair:
			start = base + reader_varint(list);
			end = base + reader_varint(list);
			break;
		case DW_RLE_start_end:
			start = reader_le(list, size);
			end = reader_le(list, size);
			break;
		case DW_RLE_startx_endx:
			start = read_indexed_address(session, die, list);
			end = read_indexed_address(session, die, list);
			break;
		case DW_RLE_start_length:
			start = reader_le(list, size);
			end = start + reader_varint(list);
			break;
		case DW_RLE_startx_length:
			start = read_indexed_address(session, die, list);
			end = start + reader_varint(list);
			break;
		default:
			reader_fail(list);
		}
		add_range(sink, start, end);
	}
}

/** From .debug_rnglists, since DWARF 5. */
static struct error *add_list(const struct range_sink *sink, Dwarf_Die die, size_t offset_size,
			      struct range_bases bases)
{
	struct session *session = sink->session;
	struct bytes content;
	TRY(sections_get(&session->sections, SECTION_RANGE_LISTS, &content));
	struct reader list = reader_make(content);
	if (die_form(session, die, DW_AT_ranges) == DW_FORM_rnglistx) {
		reader_bytes(&list, bases.list_offsets);
		struct reader offsets = list;
		reader_bytes(&offsets, die_number(session, die, DW_AT_ranges) * offset_size);
		reader_bytes(&list, reader_le(&offsets, offset_size));
		if (reader_failed(&offsets))
			reader_fail(&list);
	} else {
		reader_bytes(&list, die_reference(session, die, DW_AT_ranges));
	}
	add_entries(sink, die, &list, bases.address);
	return reader_failed(&list) ? error_create(ERROR_MALFORMED, "a list of ranges is bad")
				    : NULL;
}

void code_ranges_add(struct session *session, Dwarf_Die die, struct range_bases bases,
		     uint64_t value, range_list *out)
{
	const struct range_sink sink = { session, value, out };
	Dwarf_Half version = 0, offset_size = 0;
	if (!die_form(session, die, DW_AT_ranges))
		add_low_to_high(&sink, die);
	else if (dwarf_get_version_of_die(die, &version, &offset_size) == DW_DLV_OK && version >= 5)
		session_fail(session, add_list(&sink, die, offset_size, bases));
	else
		add_old_list(&sink, die_reference(session, die, DW_AT_ranges), die, bases.address);
}
