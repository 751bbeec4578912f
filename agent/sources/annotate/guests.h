/* Who may put a mark or a coprocessor into a capture that does not follow them. */
#pragma once

#include "agent/sources/source.h"
#include "protocol/base/map.h"

struct guests {
	struct source_context *context; // borrowed
	struct map users;		// that followed processes have been seen to run as
	uint64_t next_look_ns;
};

/** Call it when the capture is armed: its command may be gone before anybody asks. */
void guests_init(struct guests *guests, struct source_context *context);
void guests_deinit(struct guests *guests);

/** True for root, the daemon's user, and whom the command or a followed process runs as. */
bool guests_welcome(struct guests *guests, uid_t uid);
