#include "agent/sources/annotate/counter_clock.h"

#include <string.h>

#include "agent/sources/annotate/cpu_counter.h"
#include "protocol/base/clock.h"
#include "protocol/base/macros.h"

/** Anchors that are closer than this to the one before are replaced by the next. */
#define SPACING_NS (20 * NS_PER_MS)
#define CHECK_INTERVAL_NS NS_PER_S
#define TRIES 4

/** Of several tries, the one that was least disturbed. */
static struct anchor take_anchor(void)
{
	struct anchor best = { 0 };
	uint64_t narrowest = UINT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		uint64_t before = cpu_counter_read(), time_ns = clock_now_ns();
		uint64_t width = cpu_counter_read() - before;
		if (width <= narrowest) {
			narrowest = width;
			best = (struct anchor){ before + width / 2, time_ns };
		}
	}
	return best;
}

void counter_clock_init(struct counter_clock *clock)
{
	*clock = (struct counter_clock){ .is_trusted = cpu_counter_is_usable() };
	if (!clock->is_trusted)
		return;
	counter_clock_add_anchor(clock, take_anchor());
	clock->next_check_ns = clock->anchors[0].time_ns + CHECK_INTERVAL_NS;
}

void counter_clock_add_anchor(struct counter_clock *clock, struct anchor anchor)
{
	struct anchor *anchors = clock->anchors;
	unsigned count = clock->anchor_count;
	if (count && anchor.count < anchors[count - 1].count) { // Some reset it in a suspend.
		clock->is_trusted = false;
		count = 0;
	} else if (count > 1 &&
		   anchors[count - 1].time_ns - anchors[count - 2].time_ns < SPACING_NS) {
		count--;
	} else if (count ==
		   COUNTER_CLOCK_ANCHORS) { // The first stays, for a ring that is far behind.
		count--;
		memmove(anchors + 1, anchors + 2, (count - 1) * sizeof(*anchors));
	}
	anchors[count] = anchor;
	clock->anchor_count = count + 1;
	clock->span = 0;
}

void counter_clock_update(struct counter_clock *clock)
{
	if (!clock->anchor_count)
		return;
	// Also once the trust has gone, for the records that are still on their way.
	struct anchor anchor = take_anchor();
	counter_clock_add_anchor(clock, anchor);
	if (clock->is_trusted && anchor.time_ns >= clock->next_check_ns) {
		clock->next_check_ns = anchor.time_ns + CHECK_INTERVAL_NS;
		clock->is_trusted = cpu_counter_is_trusted();
	}
}

uint64_t counter_clock_convert(struct counter_clock *clock, uint64_t count)
{
	if (UNLIKELY(count - clock->from.count >= clock->span)) {
		const struct anchor *first = clock->anchors, *to = first + clock->anchor_count - 1;
		if (count >= to->count)
			return to->time_ns;
		if (count < first->count)
			return first->time_ns;
		while (to[-1].count > count)
			to--;
		clock->from = to[-1];
		clock->span = to->count - clock->from.count;
		clock->ns_per_count =
			(double)(to->time_ns - clock->from.time_ns) / (double)clock->span;
	}
	return clock->from.time_ns +
	       (uint64_t)((double)(count - clock->from.count) * clock->ns_per_count);
}
