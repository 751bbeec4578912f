/* Inside the store: counters and their values. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/format/records.h"

struct store;

struct store_counters {
	size_t count;
};

void store_counters_deinit(struct store_counters *counters);

struct error *store_add_counter(struct store *store, const struct counter_record *record);
struct error *store_add_value(struct store *store, const struct value_record *record);
