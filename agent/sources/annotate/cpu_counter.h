/* The CPU's own counter, which programs read faster than any clock: the TSC, or Arm's CNTVCT. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Whether the kernel keeps time by it just now, or would if it were not a guest. */
bool cpu_counter_is_trusted(void);

/** Whether it is trusted, and user space reads it without the kernel's help. */
bool cpu_counter_is_usable(void);

/** In order with the instructions around it. Only if it is usable. */
uint64_t cpu_counter_read(void);
