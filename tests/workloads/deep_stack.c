/*
 * deep_stack SECONDS [--wait]
 *
 * Spends SECONDS of CPU time 100 calls down, which makes every sample large:
 *
 *     main > left > right > left > ... > right > bottom
 */
#include "workload.h"

static void left(unsigned pairs, uint64_t duration_ns);

static DISTINCT void bottom(uint64_t duration_ns)
{
	SPIN_FOR(duration_ns);
}

static DISTINCT void right(unsigned pairs, uint64_t duration_ns)
{
	if (pairs > 1)
		left(pairs - 1, duration_ns);
	else
		bottom(duration_ns);
	KEEP_FRAME();
}

static DISTINCT void left(unsigned pairs, uint64_t duration_ns)
{
	right(pairs, duration_ns);
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	left(50, start_workload(argc, argv));
	return 0;
}
