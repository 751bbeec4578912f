/* Opens the events: on every core, or on each thread that the capture follows. */
#pragma once

#include "agent/sources/perf/perf.h"

/** When it returns, the events are enabled, and the tasks that already ran are known. */
struct error *attach_begin(struct perf *perf);

/** Now and then, looks for followed processes that did not inherit the events. */
struct error *attach_search(struct perf *perf, uint64_t now_ns);
