/* For the tracker: writes its rows, and tells the capture where a slow link has cost some. */
#pragma once

#include "agent/sources/sched/tracker.h"

/** Whether a row may be written now. If not, it counts as lost. */
bool rows_admit(struct tracker *tracker, uint64_t time_ns);

/** Writes OCCUPANT_BREAK or OCCUPANT_END, however slow the link. */
void rows_add_mark(struct tracker *tracker, enum occupant mark, uint64_t time_ns);

/** Writes what a core is said to have. @p thread may be NULL. */
void rows_add_switch(struct tracker *tracker, const struct core_state *core, struct thread *thread,
		     enum run_state left, uint64_t time_ns);

/** Writes the state of a thread that is on no core. @p waker may be NULL. */
void rows_add_state(struct tracker *tracker, struct thread *thread, enum wake_cause cause,
		    struct thread *waker, uint64_t time_ns);
