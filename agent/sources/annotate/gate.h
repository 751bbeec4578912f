/*
 * Shuts a user who floods the socket out of it for a while, so that the others still find room in
 * its queue. The kernel does the refusing, by an access control list on the socket's file. That
 * does not hold for root, for the daemon's own user, or where the file system has no such lists.
 */
#pragma once

#include "agent/sources/annotate/inbox.h"
#include "protocol/base/map.h"

#define GATE_MAX_BARS 32

struct bar {
	uid_t uid;
	uint64_t until_ns; // 0 once it has been lifted
	uint64_t length_ns;
};

struct gate {
	const char *path;    // borrowed
	struct map pressure; // by uid, since the queue was last empty
	struct bar bars[GATE_MAX_BARS];
	unsigned bar_count;
};

void gate_deinit(struct gate *gate);

/** True if this shuts the user out. */
bool gate_note_call(struct gate *gate, uid_t uid, enum call call);

/** Says that the queue is empty, and lets in again those whose time is up. */
void gate_relax(struct gate *gate, uint64_t now_ns);

bool gate_bars_anybody(const struct gate *gate);
