/*
 * split SECONDS [--wait]
 *
 * Spends 60%, 30% and 10% of SECONDS of CPU time in three functions, in short turns so that any
 * part of the run has the same shares. With --wait it prints "ready" and starts at SIGUSR1.
 *
 *     main > run_round > outer > sixty
 *     main > run_round > outer > inner > thirty
 *     main > run_round > ten
 */
#include "workload.h"

#define ROUND_NS UINT64_C(50000000)

static DISTINCT void sixty(uint64_t round_start_ns)
{
	SPIN_UNTIL(round_start_ns + ROUND_NS * 60 / 100); // the hot line of sixty
}

static DISTINCT void thirty(uint64_t round_start_ns)
{
	SPIN_UNTIL(round_start_ns + ROUND_NS * 90 / 100); // the hot line of thirty
}

static DISTINCT void ten(uint64_t round_start_ns)
{
	SPIN_UNTIL(round_start_ns + ROUND_NS); // the hot line of ten
}

static DISTINCT void inner(uint64_t round_start_ns)
{
	thirty(round_start_ns);
	KEEP_FRAME();
}

static DISTINCT void outer(uint64_t round_start_ns)
{
	sixty(round_start_ns);
	inner(round_start_ns);
	KEEP_FRAME();
}

static DISTINCT void run_round(uint64_t round_start_ns)
{
	outer(round_start_ns);
	ten(round_start_ns);
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	uint64_t total_ns = start_workload(argc, argv);
	uint64_t start_ns = thread_cpu_ns();
	for (uint64_t spent_ns = 0; spent_ns < total_ns; spent_ns += ROUND_NS)
		run_round(start_ns + spent_ns);
	return 0;
}
