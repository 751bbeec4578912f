/* Timer samples with their stacks, and the lives of tasks, from perf_event_open. */
#pragma once

#include "agent/sources/source.h"

extern const struct source_type perf_source;
