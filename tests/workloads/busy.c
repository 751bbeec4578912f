/*
 * busy SECONDS [--wait]
 *
 * Spends SECONDS of CPU time in one function. With --wait it prints "ready" and starts at SIGUSR1.
 * Built with -Dbusy=NAME, it is another program whose function has the same address.
 */
#include "workload.h"

static DISTINCT void busy(uint64_t duration_ns)
{
	SPIN_FOR(duration_ns);
}

int main(int argc, char **argv)
{
	busy(start_workload(argc, argv));
	return 0;
}
