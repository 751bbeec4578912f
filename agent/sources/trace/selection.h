/* Which counters of tracepoints a capture has, and which a board offers. */
#pragma once

#include "agent/sources/trace/trace.h"

/** Defines and adds those that were asked for and can be counted, and refuses the others. */
struct error *selection_make(struct trace *trace);

struct error *selection_offer(const struct source_survey *survey);
