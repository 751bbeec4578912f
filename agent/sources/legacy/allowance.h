/* An amount that one process, one user and everybody together may each use only so much of. */
#pragma once

#include "agent/sources/legacy/sockets.h"
#include "protocol/base/map.h"

struct allowance {
	size_t per_process, per_user, in_all;
	struct map used;
};

void allowance_deinit(struct allowance *allowance);

size_t allowance_left(const struct allowance *allowance, const struct legacy_owner *owner);

/** It may be overdrawn. False without memory, and then nothing has changed. */
bool allowance_spend(struct allowance *allowance, const struct legacy_owner *owner, size_t amount);
void allowance_refund(struct allowance *allowance, const struct legacy_owner *owner, size_t amount);
