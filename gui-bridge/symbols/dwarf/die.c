#include "gui-bridge/symbols/dwarf/die.h"

struct attribute {
	Dwarf_Attribute handle; // NULL if it is absent
	Dwarf_Half form;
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

unsigned die_form(struct session *session, Dwarf_Die die, Dwarf_Half name)
{
	AUTO(attribute_release) struct attribute attribute = attribute_find(session, die, name);
	return attribute.handle ? attribute.form : 0;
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

uint64_t die_reference(struct session *session, Dwarf_Die die, Dwarf_Half name)
{
	AUTO(attribute_release) struct attribute attribute = attribute_find(session, die, name);
	Dwarf_Off offset = 0;
	if (attribute.handle)
		session_ok(session,
			   dwarf_global_formref(attribute.handle, &offset, &session->pending));
	return offset;
}
