/* Who ran where and when, and who woke whom. */
#pragma once

#include "agent/sources/source.h"

extern const struct source_type sched_source;
