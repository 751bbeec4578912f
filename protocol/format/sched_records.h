/* The records of the scheduler: see records.h. */
#pragma once

#include <stdint.h>

/** No core has this number or a higher one. */
#define SCHED_MAX_CORES 8192

/* The property of an epoch that says where the records come from, and its values. */
#define SCHEDULER_KEY "scheduler"
#define SCHEDULER_PROBLEM_KEY "scheduler_problem" // why it is not the first of these
#define SCHEDULER_REMEDY_KEY "scheduler_remedy"
#define SCHEDULER_TRACEPOINTS "tracepoints"
#define SCHEDULER_SWITCHES "switches"		// no wake-ups, and only preemption is told apart
#define SCHEDULER_BARE_SWITCHES "bare-switches" // not even that

enum run_state {
	RUN_UNKNOWN = 0,
	RUN_RUNNING = 1,
	RUN_RUNNABLE = 2,
	RUN_SLEEPING = 3,
	RUN_IO = 4,	 // asleep, deaf to signals, and counted in the load average
	RUN_WAITING = 5, // blocked or, after a wake-up that nobody saw, runnable
	RUN_DEAD = 6,
	RUN_STATES
};

enum occupant {
	OCCUPANT_UNKNOWN = 0,
	OCCUPANT_THREAD = 1,	// one whose every state is recorded
	OCCUPANT_BYSTANDER = 2, // one of which only some turns on a core are
	OCCUPANT_IDLE = 3,
	OCCUPANT_OTHER = 4, // nothing that the capture follows, and perhaps nothing at all
	OCCUPANT_OFFLINE = 5,
	// These two are about every core and thread.
	OCCUPANT_BREAK = 6, // each is unknown until a row says otherwise
	OCCUPANT_END = 7,   // the record of scheduling ends here
};

/** From this time on, a core has this occupant. */
struct switch_record {
	uint64_t time_ns;
	uint64_t cpu;
	uint64_t occupant;
	uint64_t thread; // or 0
	uint64_t left;	 // the state in which the core's last OCCUPANT_THREAD is left
};

enum wake_cause {
	WAKE_NONE = 0, // the row only states what holds
	WAKE_THREAD = 1,
	WAKE_INTERRUPT = 2, // a device's or a timer's
	WAKE_SOFT_INTERRUPT = 3,
	WAKE_BIRTH = 4, // the waker made it
	WAKE_MOVE = 5,	// it was runnable already, in another core's queue
	WAKE_CAUSES
};

/** From this time on, a thread that is on no core has this state. */
struct wakeup_record {
	uint64_t time_ns;
	uint64_t thread;
	uint64_t state;
	uint64_t cpu; // in whose queue it is, or where it last ran
	uint64_t cause;
	uint64_t waker; // a thread, or 0
};
