/* The state that the parts of the perf source share. */
#pragma once

#include "agent/sources/perf/event.h"
#include "agent/sources/perf/ring.h"
#include "agent/unwind/unwinder.h"
#include "protocol/base/map.h"

/** Tasks have a ring of their own, so that a flood of samples cannot cost a mapping. */
enum ring_role {
	RING_TASKS,
	RING_SAMPLES,
	RING_ROLES
};

struct core {
	struct perf *perf;
	uint32_t cpu;
	struct ring rings[RING_ROLES];
};

struct open_event {
	int fd;
	struct ring *ring;
	uint64_t id; // in its records
};

/** A record of a task, set aside to be put in order. */
struct task_record {
	uint64_t time_ns;
	size_t offset; // in `task_bytes`
};

struct perf {
	struct source_context *context;
	struct event_plan plan;
	uint64_t stream;
	VECTOR(struct core) cores;
	bool armed;

	// attach.c
	VECTOR(struct open_event) events;
	struct map attachments; // their numbers, by the ids of their sampling events
	uint32_t attachment_count;
	uint64_t next_search_ns;
	pid_list exited; // processes said to have exited since the last search

	// task_records.c
	VECTOR(struct task_record) task_records;
	struct buffer task_bytes;
	bool lost_tasks;
	uint64_t brief_threads; // that had timers of their own for less than two periods

	// samples.c
	struct unwinder *unwinder; // if there are copies to unwind
	struct thread_state thread_state;
	uint64_t late_samples;

	uint64_t next_repair_ns;
	uint64_t scratch[RING_MAX_RECORD_SIZE / sizeof(uint64_t)];
};

static inline const struct event_trailer *record_trailer(const struct perf_event_header *record)
{
	return (const struct event_trailer *)(const void *)((const char *)record + record->size) -
	       1;
}
