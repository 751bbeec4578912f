/* The perf events of a capture, and what this kernel lets this process have of them. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "agent/sources/perf/user_state.h"
#include "agent/sources/source.h"

/** What the capture settles for, once the kernel has been asked. */
struct event_plan {
	uint64_t period_ns; // 0 takes no samples
	bool call_chains;   // the kernel follows frame pointers: its own, and without copies the
			    // user's
	uint32_t copy_size; // of the user's stack, for us to unwind; or 0
	const struct register_layout *registers; // that come with a copy
	uint32_t max_depth;			 // of a call chain
	bool kernel;				 // samples may fall in the kernel
	bool whole_board;			 // events watch cores, not threads
	bool counts_losses;			 // an event can be asked how many records it lost
};

/** What every record but a sample ends in. */
struct event_trailer {
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t event_id;
};

/** Makes the plan, with a finding for each thing that it has to do without. False if that is all.
 */
bool event_plan_make(struct source_context *context, struct event_plan *out) MUST_USE;

/** An event that records nothing by itself, and on which the others build. */
struct perf_event_attr event_for_nothing(void);

/** Forks, execs, exits, names and executable mappings. */
struct perf_event_attr event_for_tasks(const struct event_plan *plan);
struct perf_event_attr event_for_samples(const struct event_plan *plan);

/** Returns -1 with errno on failure. */
int event_open(struct perf_event_attr *event, pid_t tid, int cpu);

/** How many records of an event, and of those that inherited it, found their ring full. */
uint64_t event_read_losses(const struct event_plan *plan, int fd);
