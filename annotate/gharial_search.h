/*
 * Part of streamline_annotate.c: the search for captures. It may run in a signal handler or in the
 * child of a threaded program, so it uses neither the heap nor stdio.
 */
#ifndef GHARIAL_SEARCH_H
#define GHARIAL_SEARCH_H

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "gharial_outlet.h"

/** A path or an abstract name. It is empty if it was too long for a socket. */
struct address {
	char text[GHARIAL_ADDRESS_SIZE];
};

/** What the environment said at set-up. Later, getenv() could race with the program's setenv(). */
struct search_hints {
	uint64_t token;
	struct address launcher;
	struct address runtime_folder;
};

struct search {
	const struct search_hints *hints;
	void (*found)(void *context, const char *address, uint64_t token);
	void *context;
};

/** What getdents64 gives. The name is as long as it needs to be. */
struct folder_entry {
	uint64_t inode;
	int64_t next_offset;
	unsigned short size;
	unsigned char type;
	char name[1];
};

static inline struct address address_join(const char *first, const char *second, const char *third)
{
	struct address address = { "" };
	if (strlen(first) + strlen(second) + strlen(third) < sizeof(address.text))
		stpcpy(stpcpy(stpcpy(address.text, first), second), third);
	return address;
}

static inline void search_read_hints(struct search_hints *hints)
{
	if (getauxval(AT_SECURE)) // A set-user-ID program does not let its caller choose.
		return;
	const char *launcher = getenv(GHARIAL_VARIABLE), *runtime = getenv("XDG_RUNTIME_DIR");
	if (runtime && runtime[0] == '/')
		hints->runtime_folder = address_join(runtime, GHARIAL_RUNTIME_FOLDER, "");
	if (launcher) {
		char *end;
		hints->token = strtoull(launcher, &end, 16);
		if (end - launcher == GHARIAL_TOKEN_DIGITS && *end == ':')
			hints->launcher = address_join(end + 1, "", "");
	}
}

static inline bool name_has_prefix(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) == 0;
}

/** Reports the sockets with a prefix in an open folder. */
static inline void search_entries(const struct search *search, int fd, const char *folder,
				  const char *prefix)
{
	char entries[512];
	long size;
	lseek(fd, 0, SEEK_SET);
	while ((size = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0) {
		unsigned short step;
		for (const char *entry = entries; entry < entries + size; entry += step) {
			const char *name = entry + offsetof(struct folder_entry, name);
			memcpy(&step, entry + offsetof(struct folder_entry, size), sizeof(step));
			struct address address = address_join(folder, "/", name);
			if (name_has_prefix(name, prefix) && address.text[0])
				search->found(search->context, address.text, 0);
		}
	}
}

/** False if the folder could not be read just now. */
static inline bool search_folder(const struct search *search, const char *folder, bool personal)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (personal ? O_NOFOLLOW : 0));
	if (fd < 0)
		return !failure_may_pass(errno);
	struct stat status;
	if (!personal || (fstat(fd, &status) == 0 && status.st_uid == geteuid())) {
		search_entries(search, fd, folder, GHARIAL_OPEN_PREFIX);
		if (!search->hints->launcher.text[0])
			search_entries(search, fd, folder, GHARIAL_LAUNCH_PREFIX);
	}
	close(fd);
	return true;
}

/** Writes a number in decimal, backwards from @p end, and gives its first digit. */
static inline const char *decimal_before(char *end, uint32_t number)
{
	*--end = '\0';
	do
		*--end = (char)('0' + number % 10);
	while (number /= 10);
	return end;
}

/** Reports each capture that may be running, the launcher's first. False if some may be missing. */
static inline bool search_run(const struct search *search)
{
	const struct search_hints *hints = search->hints;
	if (hints->launcher.text[0])
		search->found(search->context, hints->launcher.text, hints->token);

	char digits[12];
	const char *uid = decimal_before(digits + sizeof(digits), geteuid());
	struct address folder = address_join(GHARIAL_USER_FOLDER, uid, GHARIAL_RUNTIME_FOLDER);
	if (!search_folder(search, GHARIAL_SYSTEM_FOLDER, false) ||
	    !search_folder(search, hints->runtime_folder.text, true) ||
	    !search_folder(search, folder.text, true))
		return false;
	folder = address_join(GHARIAL_FALLBACK_FOLDER, uid, "");
	return search_folder(search, folder.text, true);
}

#endif
