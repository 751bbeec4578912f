#include "agent/sources/trace/trace_source.h"

static struct error *trace_open(struct source_context *context, void **source)
{
	(void)context;
	(void)source;
	return NULL;
}

const struct source_type trace_source = { .open = trace_open };
