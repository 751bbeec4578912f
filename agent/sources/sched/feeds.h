/* The feeds of all cores: their rings within the limit on locked memory, and their events. */
#pragma once

#include "agent/sources/sched/feed.h"

/** In a thread's `switches_ns`: it could not be given events. */
#define FEEDS_REFUSED UINT64_MAX

struct feeds {
	struct source_context *context;
	struct sched_plan plan;
	VECTOR(struct feed *) all;
	uint32_t ring_size;
	uint64_t *scratch;
};

/** Opens a feed for each core that is online, given the context and the plan. Returns an errno. */
int feeds_open(struct feeds *feeds) MUST_USE;
void feeds_deinit(struct feeds *feeds);

/** NULL if the core has none. */
struct feed *feeds_find(const struct feeds *feeds, uint32_t cpu);

/** Starts to watch a core that has come online. Returns 0 or an errno value. */
int feeds_add_core(struct feeds *feeds, uint32_t cpu) MUST_USE;

/** With REACH_THREADS, gives events to the followed threads that have none. */
void feeds_attach(struct feeds *feeds, const thread_list *threads);
