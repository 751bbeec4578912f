/* What a forked child does to become a capture's command. */
#pragma once

#include <sys/resource.h>

#include "agent/system/user.h"
#include "protocol/settings/settings.h"

struct launch {
	const struct settings *settings;
	const struct user *user;	      // NULL keeps the daemon's own, with its environment
	const struct properties *environment; // variables that the sources add
	struct rlimit descriptor_limit;	      // as it was before the capture raised it
};

/**
 * Becomes the user, says so with one NUL byte on @p control, waits there for a byte, and execs,
 * which closes @p control. On failure it sends a message there instead, and exits. @p outputs are
 * to become standard output and error, or are NULL to keep all of the daemon's descriptors.
 */
void launch_run(const struct launch *launch, int control, const int *outputs)
	__attribute__((noreturn));
