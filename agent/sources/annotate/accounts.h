/* What each process and each user holds of the things that annotating programs compete for. */
#pragma once

#include <sys/types.h>

#include "protocol/base/map.h"

enum holding {
	HOLDING_RINGS,
	HOLDING_RING_BYTES, // of the daemon's address space
	HOLDING_PARCELS,
	HOLDINGS
};

struct account {
	uint64_t key;
	struct account *parent; // a process's user, or a user's `everybody`
	unsigned references;
	uint64_t held[HOLDINGS];

	// Of one round: see turns.h.
	unsigned busy; // its rings, processes or users that have something to read
	uint64_t spent_ns;

	uint64_t period;	   // the second that the next counts for
	unsigned invented_threads; // that nothing but their word shows to have been
	bool is_feeder;		   // of a coprocessor
};

struct accounts {
	struct account everybody;
	uint64_t totals[HOLDINGS];
	struct map by_key;
};

/** A process's account, which is to be closed. NULL without memory. */
struct account *accounts_open(struct accounts *accounts, pid_t pid, uid_t uid);
void accounts_close(struct accounts *accounts, struct account *account);

/**
 * A user gets at most half of what the other users leave, and a process half of what its user's
 * other processes leave of that. So there is room for a newcomer, whoever came first.
 */
bool accounts_take(struct accounts *accounts, struct account *process, enum holding holding,
		   uint64_t amount) MUST_USE;
void accounts_give_back(struct account *process, enum holding holding, uint64_t amount);

/** Whether a process may add one more thread to the tasks on its word alone. */
bool accounts_invent_thread(struct account *process, uint64_t now_ns);
