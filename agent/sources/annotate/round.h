/* What a round of collecting lends to each producer in turn. */
#pragma once

#include "agent/sources/annotate/counter_clock.h"
#include "agent/sources/annotate/guests.h"
#include "agent/sources/annotate/parcels.h"
#include "agent/sources/annotate/ring_reader.h"

struct round {
	struct source_context *context;
	struct guests *guests;
	struct parcels *parcels;
	struct counter_clock *clock;
	struct ring_record *scratch;

	uint64_t opened_ns; // no program knew of the capture before this
	uint64_t heard_ns;  // the offers that were sent before this have all been delivered
	uint64_t until_ns;  // the tasks are known up to here
	uint64_t now_ns;    // no record of this round is later
	uint64_t end_ns;    // when the capture stopped taking data; else UINT64_MAX
};
