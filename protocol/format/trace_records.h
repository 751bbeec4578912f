/* The records of counters whose values the host finds in a tracepoint's text: see records.h. */
#pragma once

#include "protocol/base/bytes.h"

/** A host keeps a process for each rule. */
#define TRACE_MAX_RULES 32

/** Each epoch states them all. */
struct trace_rule_record {
	uint64_t counter;
	struct bytes format; // the tracepoint's `format` file
	struct bytes regex;
	uint64_t long_size; // of the kernel
};

struct trace_record {
	uint64_t time_ns;
	uint64_t counter;
	uint64_t cpu;
	struct bytes fields; // as the format lays them out, with zeros for those that are withheld
};
