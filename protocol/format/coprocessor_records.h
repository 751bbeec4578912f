/*
 * A core that Linux does not run on is stated as a process with one thread. Its pid and its tid are
 * COPROCESSOR_FIRST_PID plus its cpu number, which is far above any that Linux hands out. What it
 * runs outside any known firmware lies in an IMAGE_UNKNOWN whose `process` is the core.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COPROCESSOR_FIRST_PID (UINT32_C(1) << 30)

static inline bool pid_is_coprocessor(uint32_t pid)
{
	return pid >= COPROCESSOR_FIRST_PID;
}

static inline uint32_t coprocessor_cpu(uint32_t pid)
{
	return pid - COPROCESSOR_FIRST_PID;
}
