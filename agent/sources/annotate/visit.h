/* One visit to a ring: what producer.c, which walks it, shares with payloads.c. */
#pragma once

#include "agent/sources/annotate/producer.h"

struct visit {
	struct producer *producer;
	const struct round *round;
	struct thread *thread; // once it has been looked up
	uint64_t time_ns;      // of the record at hand
	bool was_costly;       // that record may have taken much longer than its size suggests
};

enum verdict {
	VERDICT_NEXT,
	VERDICT_LATER, // come back to this record in the next round
	VERDICT_UNWANTED,
	VERDICT_MALFORMED,
};

/** A count of 0 is for a loss that nobody could count. */
void visit_report_loss(const struct visit *visit, enum loss_cause cause, uint64_t count);

/** The tid in our namespace of one of the producer's threads, or 0 if the claim will not do. */
pid_t visit_resolve_tid(struct visit *visit, uint32_t own_tid);

/** Passes on a record of any kind but GHARIAL_RECORD_THREAD. The visit must have its thread. */
enum verdict visit_take_payload(struct visit *visit, const struct ring_record *record);
