/* The process's table of descriptors. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

#include "protocol/base/error.h"

/** Closes every descriptor above standard error but @p kept. */
struct error *descriptors_close_others(int kept);

/** Closes every descriptor, the standard ones too, but the @p count in @p fds and @p kept. */
struct error *descriptors_keep_only(const int *fds, size_t count, int kept);

/** Raises the limit on their number as far as it goes, and gives the limit that held before. */
struct rlimit descriptors_raise_limit(void);

/**
 * Whether @p fd, just opened, lies in the last quarter of the table. Those who want a descriptor
 * for each thread stop there, so that /proc, images and the capture's file can still be opened.
 */
bool descriptors_run_short(int fd);
