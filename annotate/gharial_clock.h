/* Part of streamline_annotate.c: the capture's clock, and the CPU's counter behind it. */
#ifndef GHARIAL_CLOCK_H
#define GHARIAL_CLOCK_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "gharial_compiler.h"
#include "streamline_annotate.h"

/*
 * A thread can make reading the counter a segfault, with prctl(PR_SET_TSC). The C library's
 * clock_gettime() reads it too, so such a thread must ask the kernel for the time.
 */
static GATOR_THREAD_LOCAL enum {
	COUNTER_UNKNOWN,
	COUNTER_ALLOWED,
	COUNTER_FORBIDDEN
} counter_access;

static OUT_OF_LINE void clock_check_access(void)
{
	int errnum = errno, mode = PR_TSC_ENABLE;
	prctl(PR_GET_TSC, &mode, 0, 0, 0);
	counter_access = mode == PR_TSC_ENABLE ? COUNTER_ALLOWED : COUNTER_FORBIDDEN;
	errno = errnum;
}

static inline uint64_t clock_nanoseconds(uint64_t seconds, long nanoseconds)
{
	return seconds * UINT64_C(1000000000) + (uint64_t)nanoseconds;
}

static OUT_OF_LINE uint64_t clock_from_kernel(void)
{
#ifdef SYS_clock_gettime64
	const long call = SYS_clock_gettime64;
#else
	const long call = SYS_clock_gettime;
#endif
	int64_t now[2];
	int errnum = errno;
	bool known = syscall(call, CLOCK_MONOTONIC_RAW, now) == 0;
	errno = errnum;
	return known ? clock_nanoseconds((uint64_t)now[0], (long)now[1]) : UINT64_MAX;
}

static IN_LINE uint64_t clock_now(void)
{
	if (UNLIKELY(counter_access != COUNTER_ALLOWED)) {
		if (counter_access == COUNTER_UNKNOWN)
			clock_check_access();
		if (counter_access == COUNTER_FORBIDDEN)
			return clock_from_kernel();
	}
	struct timespec now;
	if (clock_gettime(CLOCK_MONOTONIC_RAW, &now) != 0)
		return UINT64_MAX;
	return clock_nanoseconds((uint64_t)now.tv_sec, now.tv_nsec);
}

/**
 * Reads the counter, where a daemon has vouched for it. False if this thread cannot.
 *
 * Arm may read it any time ahead unless told to wait. x86 is at most its window of instructions
 * early, and a fence would cost as much as the rest of an annotation.
 */
static IN_LINE bool clock_read_counter(uint64_t *ticks)
{
	if (counter_access != COUNTER_ALLOWED)
		return false;
#if defined(__x86_64__) || defined(__i386__)
	*ticks = __builtin_ia32_rdtsc();
	return true;
#elif defined(__aarch64__)
	__asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(*ticks));
	return true;
#elif defined(__arm__) && __ARM_ARCH >= 7
	__asm__ volatile("isb\n\tmrrc p15, 1, %Q0, %R0, c14" : "=r"(*ticks));
	return true;
#else
	(void)ticks;
	return false;
#endif
}

#endif
