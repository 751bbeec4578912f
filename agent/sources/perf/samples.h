/* Reads samples where they lie in the rings, and hands them to the recorder. */
#pragma once

#include "agent/sources/perf/perf.h"

/** Takes every core's samples from before @p before_ns, as far as the rings have been looked at. */
void samples_drain(struct perf *perf, uint64_t before_ns);
