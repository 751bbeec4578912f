/* Inside the store: the text of tracepoints, which becomes counters' values. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/format/records.h"

struct store;

struct store_traces {
	size_t count;
};

void store_traces_deinit(struct store_traces *traces);

struct error *store_add_trace_rule(struct store *store, const struct trace_rule_record *record);
struct error *store_add_trace(struct store *store, const struct trace_record *record);
