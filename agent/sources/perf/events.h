/* The open events of the perf source. */
#pragma once

#include "agent/sources/perf/perf.h"

/** Opens every meter of cores on a thread, as a new attachment. Returns 0 or an errno value. */
int events_open_thread(struct perf *perf, pid_t tid, bool is_counted) MUST_USE;

/** The same on a core, for whatever runs there. One that is not really online stays unwatched. */
struct error *events_open_core(struct perf *perf, struct core *core);

/** Opens the meters that belong to no core. */
struct error *events_open_uncore(struct perf *perf);

/* Each of these takes a last reading of what it closes. */
void events_close_core(struct perf *perf, struct core *core);
void events_close_finished(struct perf *perf);
void events_close_all(struct perf *perf);

/** Whether the kernel has stopped a core's events unannounced, as it does in a suspend. */
bool events_have_died(struct perf *perf, struct core *core);

struct event_origin {
	const struct meter *meter; // NULL if the id is not known
	uint32_t attachment;
};

/** What the event with this id in its records was opened for. */
static inline struct event_origin events_origin(const struct perf *perf, uint64_t id)
{
	uint64_t packed = map_get(&perf->origins, id);
	return (struct event_origin){ packed ? &perf->meters.items[(uint32_t)packed - 1] : NULL,
				      (uint32_t)(packed >> 32) };
}
