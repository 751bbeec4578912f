/* Decides what the perf source is to count and to sample on. */
#pragma once

#include "agent/sources/perf/perf.h"

/** Fills in `meters`, and declares their streams and counters. */
struct error *meters_choose(struct perf *perf);

/** Without perf: says of each event that was asked for why it is missing. */
struct error *meters_refuse_all(struct source_context *context);
