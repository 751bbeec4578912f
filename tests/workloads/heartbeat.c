/*
 * heartbeat SECONDS [--wait]
 *
 * For SECONDS by the wall clock: sets the marker "beat", computes for 5 ms, and rests for 20 ms.
 * At the end it prints how many markers it set.
 */
#include <unistd.h>

#include "streamline_annotate.h"
#include "workload.h"

static uint64_t wall_ns(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static DISTINCT void beat(void)
{
	ANNOTATE_MARKER_STR("beat");
	SPIN_FOR(5000000);
}

int main(int argc, char **argv)
{
	ANNOTATE_SETUP;
	uint64_t duration_ns = start_workload(argc, argv);
	unsigned beats = 0;
	for (uint64_t end_ns = wall_ns() + duration_ns; !beats || wall_ns() < end_ns; beats++) {
		beat();
		usleep(20000);
	}
	printf("%u beats\n", beats);
	return 0;
}
