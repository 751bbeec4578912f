/* Gives every core its rings: as large as the rate needs, or as the user may have. */
#pragma once

#include "agent/sources/perf/perf.h"

/** If they turn out small, it also shrinks the plan's copies of the stack. */
struct error *rings_open(struct perf *perf);
void rings_close(struct perf *perf);
