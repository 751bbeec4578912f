/* The scheduler's tracepoints as this kernel lays them out, and the reading of their records. */
#pragma once

#include "agent/sources/sched/happening.h"
#include "agent/system/tracefs.h"

enum sched_point {
	POINT_SWITCH,
	POINT_WAKING, // unlike sched_wakeup, it always fires in the waker
	POINT_BIRTH,
	POINT_MOVE,
	POINT_COUNT
};

extern const char *const layout_point_names[POINT_COUNT];

/** The fields have no names or types. */
struct point_layout {
	uint64_t id;
	struct tracepoint_field type, flags, current;
	struct tracepoint_field other;
	struct tracepoint_field detail; // the state of a switch, or else the core
};

struct layout {
	struct point_layout points[POINT_COUNT];
	struct tracepoint_field previous_name, next_name;
	// The bits of a switch's state that mean each.
	uint64_t asleep, uninterruptible, no_load, dead;
};

/** Takes what it needs from a tracepoint. The error names what that lacks. */
struct error *layout_learn(struct layout *layout, enum sched_point point,
			   const struct tracepoint *tracepoint);

/** The same for all of them, from tracefs. */
struct error *layout_load(struct layout *layout);

/** Fills in what a record's raw bytes tell. Tasks get only their global ids. */
void layout_read(const struct layout *layout, struct bytes raw, struct happening *out);
