/* The kernel's records of forks, execs, exits, names and mappings, merged across cores by time. */
#pragma once

#include "agent/sources/perf/perf.h"

/** Moves the records from before @p before_ns out of the rings into `task_records`, in order. */
struct error *task_records_gather(struct perf *perf, uint64_t before_ns);

/** Tells the table of tasks. */
struct error *task_records_apply(struct perf *perf, const struct task_record *gathered);
