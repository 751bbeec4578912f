/*
 * Turns readings of the CPU's own counter into CLOCK_MONOTONIC_RAW.
 *
 * Each round reads both clocks together, after it has seen how far the rings are written. So a
 * record lies between two such anchors, and its time is interpolated: it is as good as they are,
 * with no calibration beforehand, and no error that grows.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COUNTER_CLOCK_ANCHORS 256

struct anchor {
	uint64_t count;
	uint64_t time_ns;
};

/** All zeros is one that is not in use. */
struct counter_clock {
	bool is_trusted; // programs are to read the counter
	uint64_t next_check_ns;
	struct anchor anchors[COUNTER_CLOCK_ANCHORS]; // both halves rise
	unsigned anchor_count;			      // 0 if the counter was never trusted

	// The stretch that was last used.
	struct anchor from;
	uint64_t span;
	double ns_per_count;
};

void counter_clock_init(struct counter_clock *clock);

/** Takes an anchor. The counter may cease to be trusted, for good. */
void counter_clock_update(struct counter_clock *clock);

/** One that does not follow from the others ends the trust, and they are forgotten. */
void counter_clock_add_anchor(struct counter_clock *clock, struct anchor anchor);

/** A reading beyond the anchors gets the time of the nearest. There must be one. */
uint64_t counter_clock_convert(struct counter_clock *clock, uint64_t count);
