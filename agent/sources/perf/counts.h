/* Reads the counting events, and records their values, scaled where the PMU was shared. */
#pragma once

#include "agent/sources/perf/perf.h"

/** Call it just before the events are opened. */
struct error *counts_begin(struct perf *perf);

/** Adds what the events have counted since their last reading to the meters' tallies. */
void counts_read(struct perf *perf);

/** Reads and records, if that is due. In the last round the events have been closed. */
void counts_collect(struct perf *perf, bool is_last);

/** Ends a core's series, or takes them up again, by its `is_online`. */
void counts_change_core(struct perf *perf, const struct core *core);
