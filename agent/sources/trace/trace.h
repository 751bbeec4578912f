/* Inside the trace source. */
#pragma once

#include "agent/sources/perf/ring.h"
#include "agent/sources/trace/probe.h"
#include "protocol/base/map.h"

/** A core that the board has, online or not. */
struct trace_core {
	struct trace *trace;
	struct ring ring;
	uint64_t hits;	       // that were read from the ring
	uint64_t counted_hits; // that were meant for it, by the events that have been stopped
};

struct trace {
	struct source_context *context;
	VECTOR(struct probe) probes;
	VECTOR(struct trace_core) cores; // by their numbers
	struct map events;		 // the id of each with a ring, to its probe
	struct arena text;

	uint64_t next_amounts_ns;
	uint64_t stop_ns; // 0 until it is disarmed
	uint64_t epoch;	  // in which the levels were last stated
	uint64_t quota_end_ns;
	uint32_t quota; // of hits that may still be passed on singly until then

	uint64_t scratch[RING_MAX_RECORD_SIZE / sizeof(uint64_t)];
	uint8_t fields[RING_MAX_RECORD_SIZE];
};

/** The `core` of a value. */
static inline uint32_t probe_core(const struct probe *probe, uint32_t cpu)
{
	return probe->spec.traits & COUNTER_PER_CORE ? cpu + 1 : 0;
}
