/* Programs' definitions, kept so that each epoch that uses one can state it. */
#pragma once

#include "agent/notes/shares.h"

struct kept {
	enum block_type type;
	union record record; // its bytes lie in `text`
	uint64_t stated_in;

	struct payer payer;
	pid_t pid, tid; // it is forgotten some time after this thread has ended
	bool is_orphan;
	size_t size;
	char text[];
};

/** @p kind is a label's, or any other number for what is no label. */
static inline uint64_t kept_key(uint64_t kind, uint64_t owner, uint32_t view, uint32_t number)
{
	return hash_words(hash_seed, (uint64_t[]){ kind, owner, (uint64_t)view << 32 | number }, 3);
}

static inline struct kept *kept_find(const struct notes *notes, uint64_t key)
{
	return map_get_pointer(&notes->kept, key);
}

/**
 * Copies a record, and replaces any with its key. It lasts as long as the author's thread, or with
 * @p outlasts_thread its process. NULL if the author has had its share, which is counted as a loss.
 */
struct kept *kept_put(struct notes *notes, struct author author, uint64_t key, bool outlasts_thread,
		      enum block_type type, const union record *record);

/** States it, unless this epoch has it or it is NULL. False if there was nothing to do. */
bool kept_state(struct notes *notes, struct kept *kept);

void kept_end_round(struct notes *notes, uint64_t now_ns);
void kept_deinit(struct notes *notes);
