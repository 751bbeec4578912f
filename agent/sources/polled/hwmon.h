/* Hardware monitoring chips. */
#pragma once

#include "agent/sources/polled/poller.h"

/** The folder of the first chip with that name, or NULL. */
const char *hwmon_find(struct poller *poller, const char *name);
