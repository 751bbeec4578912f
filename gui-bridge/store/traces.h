/* Inside the store: the text of tracepoints, which becomes counters' values. */
#pragma once

#include "gui-bridge/store/traces_worker.h"
#include "protocol/base/vector.h"
#include "protocol/format/records.h"

struct store;

struct store_trace_rule {
	uint64_t counter;
	struct trace_worker worker;
	const char *problem; // why it has been given up, or NULL

	// A record that is like the one before it needs no work.
	struct buffer last_fields;
	struct trace_answer last_answer;
};

struct store_traces {
	VECTOR(struct store_trace_rule) rules; // a summary has none
	uint64_t cpu_ns;		       // that all workers have had
};

void store_traces_deinit(struct store_traces *traces);

/** A rule that cannot be applied is no error: its counter shows as not counted, with the cause. */
struct error *store_add_trace_rule(struct store *store, const struct trace_rule_record *record);
struct error *store_add_trace(struct store *store, const struct trace_record *record);
