#include "gui-bridge/store/traces.h"

void store_traces_deinit(struct store_traces *traces)
{
	(void)traces;
}

struct error *store_add_trace_rule(struct store *store, const struct trace_rule_record *record)
{
	(void)store;
	(void)record;
	return NULL;
}

struct error *store_add_trace(struct store *store, const struct trace_record *record)
{
	(void)store;
	(void)record;
	return NULL;
}
