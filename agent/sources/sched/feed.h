/* One core's ring, with the events that write to it, read as happenings in order of time. */
#pragma once

#include "agent/sources/perf/ring.h"
#include "agent/sources/sched/plan.h"

struct feed {
	const struct sched_plan *plan;
	struct source_context *context;
	uint32_t cpu;
	struct ring ring;
	VECTOR(int) events;
	int sighting_fd; // or -1

	struct happening next; // HAPPENED_NOTHING if the ring has no more
	bool has_brim;	       // the ring was full at `brim`, so records may be missing there
	uint32_t brim;
	bool is_dark; // it has been read up to a loss, and not past it
	bool is_busy; // its ring has asked for a round
};

/** @p scratch is for the ring. Returns 0 or an errno value. Deinitialize it either way. */
int feed_init(struct feed *feed, struct source_context *context, const struct sched_plan *plan,
	      uint32_t cpu, uint32_t ring_size, uint64_t *scratch) MUST_USE;
void feed_deinit(struct feed *feed);

/** Opens the plan's events on a thread, or with -1 on the core. Returns 0 or an errno value. */
int feed_attach(struct feed *feed, pid_t tid) MUST_USE;

/** Starts or stops its events. */
void feed_enable(struct feed *feed, bool enable);

/** Closes its events: all, or only those whose threads have exited. */
void feed_detach(struct feed *feed, bool all);

/** Asks for a HAPPENED_SIGHT, which also makes the kernel own up to a loss. */
void feed_ask_sight(struct feed *feed);

/** Takes note of what the kernel has written, and fills in `next` if that is empty. */
void feed_look(struct feed *feed);

/** Hands over `next`, joined with any record that completes it, and reads on. */
void feed_take(struct feed *feed, struct happening *out);

/** Whether records are missing, or may be, between the last that was taken and `next`. */
static inline bool feed_is_at_gap(const struct feed *feed)
{
	return feed->next.kind == HAPPENED_LOSS ||
	       (!feed->next.kind && feed->has_brim && feed->ring.tail == feed->brim);
}

/** Lets the kernel overwrite what has been read. */
void feed_release(struct feed *feed);
