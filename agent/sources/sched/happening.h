/* What the kernel tells of the scheduler, in one shape whichever way it came. */
#pragma once

#include <sys/types.h>

#include "agent/system/proc.h"
#include "protocol/format/sched_records.h"

enum who_kind {
	WHO_UNKNOWN,
	WHO_TASK,
	WHO_IDLE,
	WHO_UNSEEN, // idle, or a task that the events do not show
	WHO_OFFLINE,
};

struct who {
	enum who_kind kind;
	pid_t pid, tid; // in our namespace: 0 if not known, or outside it
	pid_t global;	// the tid in the first namespace, or 0 if not known
	char name[PROC_NAME_LENGTH + 1];
};

enum happening_kind {
	HAPPENED_NOTHING,
	HAPPENED_SWITCH, // from `current`, which is `left` in a state, to `other`
	HAPPENED_WAKE,	 // of `other`, for a `cause`, into the queue of `target_cpu`
	HAPPENED_MOVE,	 // of `other`, to `target_cpu`
	HAPPENED_SIGHT,	 // of `current` on its core
	HAPPENED_LOSS,	 // of `lost` records, up to this time
};

struct happening {
	enum happening_kind kind;
	uint64_t time_ns;
	uint32_t cpu;
	struct who current, other;
	enum run_state left;
	enum wake_cause cause;
	uint32_t target_cpu;
	uint64_t lost;
};

/** How much the events show. */
enum sched_reach {
	REACH_TRACEPOINTS, // switches with their states, wake-ups and moves, on every core
	REACH_CORES,	   // switches on every core
	REACH_THREADS,	   // switches of the threads that have events of their own
};
