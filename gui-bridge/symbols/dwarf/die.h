/*
 * Reads debugging information entries. What is absent or unreadable comes as 0 or NULL, and any
 * error stays with the session. Strings last as long as the session.
 */
#pragma once

#include "gui-bridge/symbols/dwarf/session.h"

/** The scope guard of an entry, which may be NULL. */
void die_release(Dwarf_Die *die);

/** Slow in a file of many units, as libdwarf goes through them in turn. */
Dwarf_Die die_at(struct session *session, uint64_t offset);
Dwarf_Die die_first_child(struct session *session, Dwarf_Die die);

uint64_t die_offset(struct session *session, Dwarf_Die die);
unsigned die_tag(struct session *session, Dwarf_Die die);
uint64_t die_low_pc(struct session *session, Dwarf_Die die);

unsigned die_form(struct session *session, Dwarf_Die die, Dwarf_Half name);
uint64_t die_number(struct session *session, Dwarf_Die die, Dwarf_Half name);
const char *die_string(struct session *session, Dwarf_Die die, Dwarf_Half name);

/** The offset in its section of what an attribute refers to. */
uint64_t die_reference(struct session *session, Dwarf_Die die, Dwarf_Half name);
