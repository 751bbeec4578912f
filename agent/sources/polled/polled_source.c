#include "agent/sources/polled/polled_source.h"

static struct error *polled_open(struct source_context *context, void **source)
{
	(void)context;
	(void)source;
	return NULL;
}

const struct source_type polled_source = { .open = polled_open };
