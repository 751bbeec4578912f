/*
 * junk_stack SECONDS
 *
 * Spends SECONDS of CPU time below frames that it keeps overwriting with what tempts an unwinder:
 * addresses in code, addresses in the stack, and noise. It never returns to them.
 */
#include <unistd.h>

#include "workload.h"

static uintptr_t junk(const volatile uintptr_t *place)
{
	static unsigned seed;
	uintptr_t noise = (uintptr_t)rand_r(&seed);
	switch (rand_r(&seed) % 4) {
	case 0:
		return (uintptr_t)junk + noise % 512;
	case 1:
		return (uintptr_t)qsort + noise % 65536;
	case 2:
		return (uintptr_t)(place - 16 + noise % 64);
	default:
		return noise * (uintptr_t)0x9e3779b97f4a7c15;
	}
}

static DISTINCT void scribble(volatile uintptr_t *bottom, const void *top, uint64_t end_ns)
{
	while (thread_cpu_ns() < end_ns) {
		for (volatile uintptr_t *word = bottom; (uintptr_t)word < (uintptr_t)top; word++)
			*word = junk(word);
		for (unsigned turn = 0; turn < 50000; turn++)
			__asm__ volatile("" : "+r"(turn));
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	volatile uintptr_t bottom[64];
	scribble(bottom, argv, start_workload(argc, argv)); // The arguments lie above every frame.
	KEEP_FRAME();
}
