/*
 * When to sample, and how much time each sample stands for. Time is cut into slots of one period,
 * and each gets a sample at a random moment, so that a periodic task cannot hide between samples.
 * A sample also stands for the slots that the probe was too slow for.
 */
#pragma once

#include <stdint.h>

struct pace {
	uint64_t period_ns;
	uint64_t covered_ns; // the end of the last sample's slot
	uint64_t due_ns;     // of the next sample
};

/** Begins anew, with no time owed. */
void pace_start(struct pace *pace, uint64_t now_ns);

/** Counts a sample for which the core stood still between two times. Gives its weight. */
uint64_t pace_count(struct pace *pace, uint64_t halted_ns, uint64_t resumed_ns);
