/* The records of the scheduler: see records.h. */
#pragma once

#include <stdint.h>

struct switch_record {
	uint64_t time_ns;
	uint64_t cpu;
	uint64_t previous; // a thread
	uint64_t state;	   // that it was left in
	uint64_t next;
};

struct wakeup_record {
	uint64_t time_ns;
	uint64_t thread;
	uint64_t waker;
	uint64_t cause;
};
