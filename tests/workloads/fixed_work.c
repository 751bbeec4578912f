/*
 * fixed_work MILLIONS [--wait]
 *
 * Does the same work however long that takes: that many million turns of a loop, three quarters of
 * them in larger() and the rest in smaller(). With --wait it prints "ready" and starts at SIGUSR1.
 */
#include "workload.h"

#define TURN(count)                                        \
	for (unsigned turn_ = 0; turn_ < (count); turn_++) \
	__asm__ volatile("" : "+r"(turn_))

static DISTINCT void larger(void)
{
	TURN(7500000);
}

static DISTINCT void smaller(void)
{
	TURN(2500000);
}

int main(int argc, char **argv)
{
	uint64_t millions = start_workload(argc, argv) / 1000000000;
	for (uint64_t done = 0; done < millions; done += 10) {
		larger();
		smaller();
	}
	return 0;
}
