/* Counters that are read from /proc and /sys, which need neither perf nor root. */
#pragma once

#include "agent/sources/source.h"

extern const struct source_type polled_source;
