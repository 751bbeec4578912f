/* The ELF files that feeders hand in, and which of them a core ran at each time. */
#pragma once

#include "agent/tasks/address_space.h"
#include "agent/tasks/images.h"
#include "protocol/base/map.h"

struct firmware {
	struct address_space memory; // by the file's virtual addresses
	const char *problem;	     // why it is of no use, or NULL
	bool is_32_bit;
	bool has_thumb_bit;
};

/** The files of one user. All zeros, with the first three set, has none. */
struct firmware_shelf {
	struct images *images;
	uid_t uid;
	size_t *all_copied_size; // of all users

	struct map files; // by a hash of what tells them apart
	size_t copied_size;
};

/** From `since_ns` until the next load, a core ran `firmware`. */
struct load {
	uint64_t since_ns;
	uint64_t bias;
	struct firmware *firmware; // NULL if nothing is known
	uint64_t device, inode;	   // of the file as it was sent
};

/** In order of time. */
typedef VECTOR(struct load) load_history;

void firmware_shelf_deinit(struct firmware_shelf *shelf);

/**
 * Enters a load of the file @p fd, which is borrowed and unchecked, unless it repeats one. If the
 * file is of no use, the core runs nothing known from then on, and @p problem says why. False
 * without memory.
 */
bool firmware_load(struct firmware_shelf *shelf, load_history *history, struct load load, int fd,
		   const char *path, const char **problem) MUST_USE;

/** Enters a load of nothing that is known. False without memory. */
bool firmware_unload(load_history *history, uint64_t since_ns) MUST_USE;

/** The firmware that held @p address at that time, or NULL. The address becomes one in its file. */
const struct firmware *firmware_find(const load_history *history, uint64_t time_ns,
				     uint64_t *address);
