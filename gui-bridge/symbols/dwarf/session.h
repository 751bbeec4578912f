/*
 * One file open in libdwarf. The calls that differ between its versions are all in session.c.
 *
 * A session keeps its first error, so that a walk can treat a bad value as a missing one and ask
 * once at its end:
 *
 *     if (session_ok(session, dwarf_tag(die, &tag, &session->pending))) ...
 *     return session_take_error(session);
 */
#pragma once

#include <dwarf.h>
#include <libdwarf.h>

#include "gui-bridge/symbols/dwarf/sections.h"

struct session {
	Dwarf_Debug debug;
	Dwarf_Error pending; // the last argument of every call
	struct error *error;
	struct sections sections;
	uint64_t first_code_vaddr;
};

/** @p fd is the same file as @p file, and stays open for as long as the session does. */
struct error *session_open(struct session *session, const struct elf_file *file, int fd);

/** Accepts a session that is all zeros, or failed to open. */
void session_close(struct session *session);

/** Whether a call gave a result. One that failed leaves its error with the session. */
bool session_ok(struct session *session, int status);

static inline void session_fail(struct session *session, struct error *error)
{
	error_keep_first(&session->error, error);
}

static inline MUST_USE struct error *session_take_error(struct session *session)
{
	return TAKE(session->error);
}

/** False for code that the linker discarded: it leaves the description, at or near address 0. */
static inline bool session_has_code_at(const struct session *session, uint64_t elf_vaddr)
{
	return elf_vaddr >= session->first_code_vaddr;
}

/** The top entry of the next unit, or NULL after the last. */
Dwarf_Die session_next_unit(struct session *session);

/** The sibling after @p die, or NULL. */
Dwarf_Die session_next_sibling(struct session *session, Dwarf_Die die);

/** Frees what dwarf_get_ranges_b() gave. */
void session_free_ranges(struct session *session, Dwarf_Ranges *ranges, Dwarf_Signed count);
