/*
 * Inside a pid namespace, finds our ids for the global ones in tracepoints. A thread's are learnt
 * when it is first seen on a core, so its wake-up before that has to wait. All zeros knows none.
 */
#pragma once

#include "agent/sources/sched/happening.h"
#include "protocol/base/map.h"

#define NAMESPACE_HELD_WAKES 128

struct namespace
{
	struct map ids; // by the global id
	struct happening held[NAMESPACE_HELD_WAKES];
	size_t next_held;
};

void namespace_deinit(struct namespace *namespace);

/**
 * Fills in our ids, or empties a happening that has to wait. True if it frees one that has been
 * waiting, which is then in @p earlier.
 */
bool namespace_translate(struct namespace *namespace, struct happening *happening,
			 struct happening *earlier);

/** After a loss, any global id may have passed to another thread. */
void namespace_forget(struct namespace *namespace);
