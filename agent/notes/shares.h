/* How much of a capture's room one process, and one user, may take from the others. */
#pragma once

#include "agent/notes/state.h"

enum share {
	SHARE_LINK,	// bytes in a second, while the link is behind
	SHARE_KEPT,	// bytes of definitions
	SHARE_COUNTERS, // distinct ones
	SHARE_EARLY_VALUES,
	SHARE_VISUALS, // bytes that wait to be sent
};

struct payer {
	uint64_t process; // its id in the capture
	uid_t uid;
};

static inline struct payer payer_of(struct author author)
{
	return (struct payer){ author.thread->process->task.id, author.uid };
}

/** False if the process, its user or all together have had their share. */
bool shares_take(struct notes *notes, enum share share, struct payer payer, uint64_t amount)
	MUST_USE;
void shares_give_back(struct notes *notes, enum share share, struct payer payer, uint64_t amount);

/** Whether an annotation of about @p size bytes may be recorded. If not, it is counted as lost. */
bool shares_admit(struct notes *notes, struct author author, uint64_t time_ns, size_t size)
	MUST_USE;

/** Counts one annotation as lost. */
void shares_note_loss(struct notes *notes, struct author author, uint64_t time_ns,
		      enum loss_cause cause);

void shares_end_round(struct notes *notes, uint64_t now_ns);
