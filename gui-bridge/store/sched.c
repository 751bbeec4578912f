#include "gui-bridge/store/sched.h"

void store_sched_deinit(struct store_sched *sched)
{
	(void)sched;
}

struct error *store_add_switch(struct store *store, const struct switch_record *record)
{
	(void)store;
	(void)record;
	return NULL;
}

struct error *store_add_wakeup(struct store *store, const struct wakeup_record *record)
{
	(void)store;
	(void)record;
	return NULL;
}
