/* Finds tracefs, or mounts it where no other process sees it. */
#pragma once

#include "protocol/base/error.h"

/** Opens its `events` folder. The error's message is the cause alone. */
struct error *tracefs_open_events(int *out);
