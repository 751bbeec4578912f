/* One ring of one program: its records become the capture's annotations, and its drops losses. */
#pragma once

#include "agent/sources/annotate/inbox.h"
#include "agent/sources/annotate/ring_reader.h"
#include "agent/sources/source.h"

struct producer {
	struct ring_reader ring;
	pid_t pid;
	uint32_t own_pid;
	uint32_t own_parent_pid;
	bool launched; // it knows the capture's token, so it stems from the command
	bool wanted;   // the capture was seen to follow it

	bool introduced; // it has said which thread writes
	pid_t tid;
	uint64_t last_ns;    // of its latest record
	uint64_t visited_ns; // when its drops were last counted
};

/** What a round of collecting lends to each producer in turn. */
struct round {
	struct source_context *context;
	uint64_t opened_ns; // no program knew of the capture before this
	uint64_t until_ns;  // the tasks are known up to here
	uint64_t end_ns;    // when the capture stopped taking data; else UINT64_MAX
	struct ring_record *scratch;
};

/** False if the delivery is no usable ring. It was sent no earlier than @p since_ns. */
bool producer_init(struct producer *producer, const struct delivery *delivery, bool launched,
		   uint64_t since_ns) MUST_USE;
void producer_deinit(struct producer *producer);

/** Records what is in the ring. False if it is not worth reading again: unwanted or malformed. */
bool producer_collect(struct producer *producer, const struct round *round);
