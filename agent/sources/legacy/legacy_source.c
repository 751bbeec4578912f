#include "agent/sources/legacy/legacy_source.h"

static struct error *legacy_open(struct source_context *context, void **source)
{
	(void)context;
	(void)source;
	return NULL;
}

const struct source_type legacy_source = { .open = legacy_open };
