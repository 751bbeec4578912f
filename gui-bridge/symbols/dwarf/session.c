#include "gui-bridge/symbols/dwarf/session.h"

/* Releases up to 20210528 were named by date. The numbered ones after them changed some calls. */
#ifdef DW_LIBDWARF_VERSION_MAJOR

static int init(struct session *session, int fd)
{
	return dwarf_init_b(fd, DW_GROUPNUMBER_ANY, NULL, NULL, &session->debug, &session->pending);
}

static void finish(struct session *session)
{
	dwarf_finish(session->debug);
}

void session_free_ranges(struct session *session, Dwarf_Ranges *ranges, Dwarf_Signed count)
{
	dwarf_dealloc_ranges(session->debug, ranges, count);
}

#else

static int init(struct session *session, int fd)
{
	return dwarf_init_b(fd, DW_DLC_READ, DW_GROUPNUMBER_ANY, NULL, NULL, &session->debug,
			    &session->pending);
}

static void finish(struct session *session)
{
	dwarf_finish(session->debug, &session->pending);
}

void session_free_ranges(struct session *session, Dwarf_Ranges *ranges, Dwarf_Signed count)
{
	dwarf_ranges_dealloc(session->debug, ranges, count);
}

#endif

static uint64_t first_code_vaddr(const struct elf_file *file)
{
	uint64_t first = UINT64_MAX;
	vector_for_each(section, &file->sections)
		if (elf_section_is_code(section))
			first = MIN(first, section->elf_vaddr);
	return first;
}

struct error *session_open(struct session *session, const struct elf_file *file, int fd)
{
	session->first_code_vaddr = first_code_vaddr(file);
	TRY(sections_init(&session->sections, file, fd));
	// We free what we ask for. Having libdwarf track it all would nearly double the time.
	dwarf_set_de_alloc_flag(0);
	if (session_ok(session, init(session, fd)))
		return NULL;
	session->debug = NULL;
	session_fail(session, error_create(ERROR_MALFORMED, "libdwarf finds nothing in it"));
	return session_take_error(session);
}

void session_close(struct session *session)
{
	if (session->debug)
		finish(session);
	sections_deinit(&session->sections);
	error_destroy(session->error);
	*session = (struct session){ 0 };
}

bool session_ok(struct session *session, int status)
{
	if (status == DW_DLV_ERROR) {
		const char *message =
			session->pending ? dwarf_errmsg(session->pending) : "an error";
		session_fail(session,
			     error_create(ERROR_MALFORMED, "libdwarf reports %s", message));
		if (session->pending)
			dwarf_dealloc_error(session->debug, TAKE(session->pending));
	}
	return status == DW_DLV_OK;
}

Dwarf_Die session_next_unit(struct session *session)
{
	Dwarf_Unsigned next_offset;
	Dwarf_Half type;
	if (!session_ok(session, dwarf_next_cu_header_d(session->debug, true, NULL, NULL, NULL,
							NULL, NULL, NULL, NULL, NULL, &next_offset,
							&type, &session->pending)))
		return NULL;
	return session_next_sibling(session, NULL);
}

Dwarf_Die session_next_sibling(struct session *session, Dwarf_Die die)
{
	Dwarf_Die sibling = NULL;
	int status = dwarf_siblingof_b(session->debug, die, true, &sibling, &session->pending);
	return session_ok(session, status) ? sibling : NULL;
}
