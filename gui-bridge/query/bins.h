/* What a counter comes to in one place, between each two of a list of times. */
#pragma once

#include "gui-bridge/query/pieces.h"
#include "gui-bridge/query/places.h"

/** What all series of one query share. */
struct series_context {
	struct counter_set counters;
	struct places places;
	period_list losses[2]; // indexed by a counter's `is_traced`
};

/** Times of the board's clock, in rising order. */
typedef VECTOR(uint64_t) edge_list;

/** NaN stands for what is not known. */
struct bin {
	long double amount; // NaN for a level
	double value;	    // merged by the counter's display rule
	double operand;	    // what it stands for in a formula
	/** A level or a percentage; a delta per second; the size of an incident; a ratio. */
	double mean, low, high;
	double covered_ns; // the time with values, on the core that has most
	double covered;	   // the share of the time with values, over all cores
	double counted;	   // the share of the amount that was counted, and not scaled up
	bool is_empty;	   // no value falls in it
};

typedef VECTOR(struct bin) bin_list;

/** Replaces @p out with one bin fewer than there are edges, of which there are at least two. */
struct error *bins_measure(const struct series_context *context, const struct counter *counter,
			   struct place place, const edge_list *edges, bin_list *out);

struct piece_reader bins_read_track(const struct series_context *context,
				    const struct counter *counter, const struct track *track);
