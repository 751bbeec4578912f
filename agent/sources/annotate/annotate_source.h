/* The source of programs' own annotations. It needs no other source, and works without perf. */
#pragma once

#include "agent/sources/source.h"

extern const struct source_type annotate_source;
