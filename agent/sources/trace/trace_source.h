/* Counters of the kernel's tracepoints. */
#pragma once

#include "agent/sources/source.h"

extern const struct source_type trace_source;
