/* The cores that the perf source watches, as they go offline and come back. */
#pragma once

#include "agent/sources/perf/perf.h"

/** Fills in `cores`, without their rings. */
struct error *cores_list(struct perf *perf);

struct error *cores_change(struct perf *perf, uint32_t cpu, bool is_online);

/** Now and then, looks for cores that were away without anybody saying so. */
struct error *cores_check(struct perf *perf, uint64_t now_ns);
