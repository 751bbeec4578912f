#include "gui-bridge/store/counters.h"

void store_counters_deinit(struct store_counters *counters)
{
	(void)counters;
}

struct error *store_add_counter(struct store *store, const struct counter_record *record)
{
	(void)store;
	(void)record;
	return NULL;
}

struct error *store_add_value(struct store *store, const struct value_record *record)
{
	(void)store;
	(void)record;
	return NULL;
}
