/* Accounts for the records that the kernel could not write. */
#pragma once

#include "agent/sources/perf/perf.h"

/** Takes a PERF_RECORD_LOST, which the kernel writes as soon as it has room again. */
void losses_add_record(struct perf *perf, struct ring *ring, enum loss_subject subject,
		       const struct perf_event_header *record);

/** Adds the losses at the very end, after which no record came to tell of them. */
void losses_finish(struct perf *perf, struct ring *ring, enum loss_subject subject,
		   uint64_t end_ns);
