/* Inside the store: switches and wake-ups. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/format/records.h"

struct store;

struct store_sched {
	size_t count;
};

void store_sched_deinit(struct store_sched *sched);

struct error *store_add_switch(struct store *store, const struct switch_record *record);
struct error *store_add_wakeup(struct store *store, const struct wakeup_record *record);
