/* One ring of one program: its records become the capture's annotations, and its drops losses. */
#pragma once

#include "agent/sources/annotate/round.h"

struct producer {
	struct ring_reader ring;
	struct sender sender;
	struct account *account;
	uint32_t own_pid;
	uint32_t own_parent_pid;
	bool launched; // it knows the capture's token, so it stems from the command
	bool wanted;   // the capture was seen to follow it

	bool introduced; // it has said which thread writes
	uint32_t own_tid;
	pid_t tid;
	uint32_t own_worker_tid; // the last that an activity named, and its translation
	pid_t worker_tid;
	unsigned ignored; // records of a process that is not followed

	uint64_t last_ns;      // of its latest record
	uint64_t visited_ns;   // when its drops were last counted
	uint64_t awaiting_ns;  // when a record was found to lack its parcel, or 0
	uint32_t awaited_head; // how far the ring was written then

	// For turns.c.
	uint64_t served_ns;
	bool is_abandoned;
	bool is_finished;
};

/** False if the delivery is no usable ring. It was sent no earlier than @p since_ns. */
bool producer_init(struct producer *producer, const struct delivery *delivery, bool launched,
		   uint64_t since_ns) MUST_USE;
void producer_deinit(struct producer *producer);

enum progress {
	PROGRESS_DONE,	  // with all that the ring held when it was refreshed
	PROGRESS_PAUSED,  // its time is up
	PROGRESS_WAITING, // for the tasks or a parcel
	PROGRESS_NEVER,	  // it is not worth reading again: unwanted or malformed
};

/** Records what the ring held when it was refreshed, until a little after @p deadline_ns. */
enum progress producer_collect(struct producer *producer, const struct round *round,
			       uint64_t deadline_ns);

/** Reports its drops, and as a loss that nobody could count whatever is still unread. */
void producer_give_up(struct producer *producer, const struct round *round);
