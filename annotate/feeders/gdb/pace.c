#include "annotate/feeders/gdb/pace.h"

#include <stdlib.h>
#include <sys/param.h>

/* After a longer gap, as when the feeder was suspended, one sample tells nothing of the rest. */
#define MAX_WEIGHT_NS UINT64_C(1000000000)

static uint64_t random_below(uint64_t limit)
{
	return (uint64_t)(drand48() * (double)limit);
}

void pace_start(struct pace *pace, uint64_t now_ns)
{
	srand48((long)now_ns);
	pace->covered_ns = now_ns;
	pace->due_ns = now_ns + random_below(pace->period_ns);
}

uint64_t pace_count(struct pace *pace, uint64_t halted_ns, uint64_t resumed_ns)
{
	uint64_t slots = (halted_ns - pace->covered_ns) / pace->period_ns + 1;
	pace->covered_ns += slots * pace->period_ns;
	// The core runs at least as long as it stood, or a slow probe would find it in one place.
	uint64_t halt_ns = resumed_ns - halted_ns;
	uint64_t in_slot_ns = pace->covered_ns + random_below(pace->period_ns);
	uint64_t rested_ns = resumed_ns + halt_ns + random_below(halt_ns);
	pace->due_ns = MAX(in_slot_ns, rested_ns);
	return MIN(slots, MAX_WEIGHT_NS / pace->period_ns) * pace->period_ns;
}
