/* Turns the readings of one counter, on one core or of one process, into few values. */
#pragma once

#include "agent/sources/polled/outbox.h"

/** Set the first fields and leave the rest zero. With a `counter` of 0, the calls do nothing. */
struct series {
	uint64_t counter;
	uint32_t core;		 // its number plus one, or 0
	struct process *process; // or NULL; it need only be valid during a call
	uint32_t unit_ns; // if it totals time, of which a span cannot hold more than its length

	bool is_known;
	int64_t last;
	uint64_t read_ns;   // when it was last read, or missed
	uint64_t stated_ns; // how far its spans reach. From there to `read_ns`, nothing was added
	uint64_t stated_in; // the outbox's era in which its level was given
	uint64_t owed;	    // time that did not fit its span
};

/** A level. It is left out if the capture knows it already. */
void series_level(struct series *series, struct outbox *outbox, uint64_t time_ns, int64_t level);

/** A running total, whose differences are recorded. Spans without a change are joined. */
void series_total(struct series *series, struct outbox *outbox, uint64_t time_ns, uint64_t total);

/** An amount at its very time. */
void series_incident(struct series *series, struct outbox *outbox, uint64_t time_ns,
		     int64_t amount);

/** There is no reading, so nothing is counted until the next. */
void series_miss(struct series *series, struct outbox *outbox, uint64_t time_ns);

/** Records the span that series_total() is holding back. Call it after the last reading. */
void series_flush(struct series *series, struct outbox *outbox);

/** How much a total has grown, even across a wrap at 32 bits. False if it went backwards. */
bool series_growth(uint64_t before, uint64_t now, uint64_t *out) MUST_USE;
