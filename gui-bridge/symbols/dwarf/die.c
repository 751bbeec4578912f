#include "gui-bridge/symbols/dwarf/die.h"

struct attribute {
	Dwarf_Attribute handle; // NULL if it is absent
	Dwarf_Half form;
};

/** Where the ranges of one entry go. */
struct range_sink {
	struct session *session;
	uint64_t value;
	range_list *out;
};

static void attribute_release(struct attribute *attribute)
{
	if (attribute->handle)
		dwarf_dealloc_attribute(TAKE(attribute->handle));
}

/** dwz moves shared values to a second file, and libdwarf would look for them in this one. */
static bool is_in_other_file(Dwarf_Half form)
{
	return form == DW_FORM_GNU_ref_alt || form == DW_FORM_GNU_strp_alt ||
	       form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8 || form == DW_FORM_strp_sup;
}

static struct attribute attribute_find(struct session *session, Dwarf_Die die, Dwarf_Half name)
{
	struct attribute found = { 0 };
	if (!session_ok(session, dwarf_attr(die, name, &found.handle, &session->pending)))
		return (struct attribute){ 0 };
	if (!session_ok(session, dwarf_whatform(found.handle, &found.form, &session->pending)) ||
	    is_in_other_file(found.form))
		attribute_release(&found);
	return found;
}

void die_release(Dwarf_Die *die)
{
	if (*die)
		dwarf_dealloc_die(TAKE(*die));
}

Dwarf_Die die_at(struct session *session, uint64_t offset)
{
	Dwarf_Die die = NULL;
	int status = dwarf_offdie_b(session->debug, offset, true, &die, &session->pending);
	return session_ok(session, status) ? die : NULL;
}

Dwarf_Die die_first_child(struct session *session, Dwarf_Die die)
{
	Dwarf_Die child = NULL;
	return session_ok(session, dwarf_child(die, &child, &session->pending)) ? child : NULL;
}

uint64_t die_offset(struct session *session, Dwarf_Die die)
{
	Dwarf_Off offset = 0;
	return session_ok(session, dwarf_dieoffset(die, &offset, &session->pending)) ? offset : 0;
}

unsigned die_tag(struct session *session, Dwarf_Die die)
{
	Dwarf_Half tag = 0;
	return session_ok(session, dwarf_tag(die, &tag, &session->pending)) ? tag : 0;
}

uint64_t die_low_pc(struct session *session, Dwarf_Die die)
{
	Dwarf_Addr address = 0;
	return session_ok(session, dwarf_lowpc(die, &address, &session->pending)) ? address : 0;
}

bool die_has(struct session *session, Dwarf_Die die, Dwarf_Half name)
{
	Dwarf_Bool present = false;
	return session_ok(session, dwarf_hasattr(die, name, &present, &session->pending)) &&
	       present;
}

uint64_t die_number(struct session *session, Dwarf_Die die, Dwarf_Half name)
{
	AUTO(attribute_release) struct attribute attribute = attribute_find(session, die, name);
	if (!attribute.handle)
		return 0;
	if (attribute.form == DW_FORM_implicit_const || attribute.form == DW_FORM_sdata) {
		Dwarf_Signed value = 0;
		session_ok(session, dwarf_formsdata(attribute.handle, &value, &session->pending));
		return (uint64_t)value;
	}
	Dwarf_Unsigned value = 0;
	session_ok(session, dwarf_formudata(attribute.handle, &value, &session->pending));
	return value;
}

const char *die_string(struct session *session, Dwarf_Die die, Dwarf_Half name)
{
	AUTO(attribute_release) struct attribute attribute = attribute_find(session, die, name);
	char *text = NULL;
	if (attribute.handle &&
	    session_ok(session, dwarf_formstring(attribute.handle, &text, &session->pending)))
		return text;
	return NULL;
}

static uint64_t attribute_offset(struct session *session, const struct attribute *attribute)
{
	Dwarf_Off offset = 0;
	session_ok(session, dwarf_global_formref(attribute->handle, &offset, &session->pending));
	return offset;
}

uint64_t die_reference(struct session *session, Dwarf_Die die, Dwarf_Half name)
{
	AUTO(attribute_release) struct attribute attribute = attribute_find(session, die, name);
	return attribute.handle ? attribute_offset(session, &attribute) : 0;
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

/** From .debug_rnglists, since DWARF 5. */
static void add_list(const struct range_sink *sink, const struct attribute *list, uint64_t base)
{
	struct session *session = sink->session;
	Dwarf_Unsigned place = 0, count = 0, real_offset;
	if (list->form == DW_FORM_rnglistx)
		session_ok(session, dwarf_formudata(list->handle, &place, &session->pending));
	else
		place = attribute_offset(session, list);
	Dwarf_Rnglists_Head head = NULL;
	if (!session_ok(session,
			dwarf_rnglists_get_rle_head(list->handle, list->form, place, &head, &count,
						    &real_offset, &session->pending)))
		return;
	for (Dwarf_Unsigned i = 0; i < count; i++) {
		unsigned size, kind = DW_RLE_end_of_list;
		Dwarf_Unsigned raw_start = 0, raw_end = 0, start = 0, end = 0;
		Dwarf_Bool unavailable = false;
		if (!session_ok(session, dwarf_get_rnglists_entry_fields_a(
						 head, i, &size, &kind, &raw_start, &raw_end,
						 &unavailable, &start, &end, &session->pending)))
			break;
		// Versions of libdwarf disagree on the base of a pair, so it is applied here.
		if (kind == DW_RLE_offset_pair)
			add_range(sink, base + raw_start, base + raw_end);
		else if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx)
			base = start;
		else if (kind != DW_RLE_end_of_list && !unavailable)
			add_range(sink, start, end);
	}
	dwarf_dealloc_rnglists_head(head);
}

void die_add_ranges(struct session *session, Dwarf_Die die, uint64_t unit_base, uint64_t value,
		    range_list *out)
{
	const struct range_sink sink = { session, value, out };
	AUTO(attribute_release) struct attribute list = attribute_find(session, die, DW_AT_ranges);
	Dwarf_Half version = 0, offset_size = 0;
	if (!list.handle)
		add_low_to_high(&sink, die);
	else if (dwarf_get_version_of_die(die, &version, &offset_size) == DW_DLV_OK && version >= 5)
		add_list(&sink, &list, unit_base);
	else
		add_old_list(&sink, attribute_offset(session, &list), die, unit_base);
}
