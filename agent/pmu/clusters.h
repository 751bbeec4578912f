/* The board's kinds of core. */
#pragma once

#include "protocol/counters/catalog.h"

/** Adds a `cluster` for each kind: its cores as sysfs lists them, a space and its name. */
void clusters_describe(const struct catalog *catalog, struct properties *out);
