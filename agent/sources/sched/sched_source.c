#include "agent/sources/sched/sched_source.h"

static struct error *sched_open(struct source_context *context, void **source)
{
	(void)context;
	(void)source;
	return NULL;
}

const struct source_type sched_source = { .open = sched_open };
