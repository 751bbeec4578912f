#include "agent/notes/shares.h"

#include "protocol/base/clock.h"

/* What a row costs beside its text, before compression. */
#define ROW_SIZE 8

enum level {
	OF_PROCESS,
	OF_USER,
	OF_ALL,
	LEVELS
};

static const uint64_t limits[][LEVELS] = {
	[SHARE_LINK] = { 48 * KIB, 192 * KIB, UINT64_MAX },
	[SHARE_KEPT] = { 2 * MIB, 4 * MIB, 16 * MIB },
	[SHARE_COUNTERS] = { 1024, 2048, 6144 },
	[SHARE_EARLY_VALUES] = { 4096, 16384, 65536 },
	[SHARE_VISUALS] = { 3 * VISUAL_MAX_SIZE, 4 * VISUAL_MAX_SIZE, 8 * VISUAL_MAX_SIZE },
};

#define SHARE_BITS 3
#define LEVEL_BITS 2

static uint64_t share_key(enum share share, struct payer payer, enum level level)
{
	uint64_t who = level == OF_PROCESS ? payer.process : level == OF_USER ? payer.uid : 0;
	return (who << LEVEL_BITS | level) << SHARE_BITS | share;
}

bool shares_take(struct notes *notes, enum share share, struct payer payer, uint64_t amount)
{
	uint64_t totals[LEVELS];
	for (enum level level = 0; level < LEVELS; level++) {
		totals[level] = map_get(&notes->spent, share_key(share, payer, level)) + amount;
		if (totals[level] > limits[share][level])
			return false;
	}
	for (enum level level = 0; level < LEVELS; level++)
		notes->failed |=
			!map_put(&notes->spent, share_key(share, payer, level), totals[level]);
	return true;
}

void shares_give_back(struct notes *notes, enum share share, struct payer payer, uint64_t amount)
{
	for (enum level level = 0; level < LEVELS; level++) {
		uint64_t key = share_key(share, payer, level), total = map_get(&notes->spent, key);
		if (total <= amount)
			map_remove(&notes->spent, key);
		else
			notes->failed |= !map_put(&notes->spent, key, total - amount);
	}
}

void shares_note_loss(struct notes *notes, struct author author, uint64_t time_ns,
		      enum loss_cause cause)
{
	recorder_add_loss(notes->recorder,
			  (struct loss_record){ time_ns, time_ns, LOST_ANNOTATIONS, cause, 1,
						(uint64_t)author.thread->process->pid });
}

/* So a flood is cut before the link is congested, which would cost everybody their samples too. */
bool shares_admit(struct notes *notes, struct author author, uint64_t time_ns, size_t size)
{
	enum link_state state = recorder_link_state(notes->recorder);
	if (state == LINK_KEEPS_UP ||
	    (state == LINK_IS_BEHIND &&
	     shares_take(notes, SHARE_LINK, payer_of(author), ROW_SIZE + size)))
		return true;
	shares_note_loss(notes, author, time_ns, LOSS_SLOW_LINK);
	return false;
}

void shares_end_round(struct notes *notes, uint64_t now_ns)
{
	if (now_ns < notes->next_period_ns)
		return;
	notes->next_period_ns = now_ns + NS_PER_S;
	struct map lasting = { 0 };
	map_for_each(entry, &notes->spent) {
		if ((entry->key & ((1u << SHARE_BITS) - 1)) != SHARE_LINK)
			notes->failed |= !map_put(&lasting, entry->key, entry->value);
	}
	map_deinit(&notes->spent);
	notes->spent = lasting;
}
