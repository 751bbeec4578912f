/* The process's table of descriptors. */
#pragma once

#include <sys/resource.h>

#include "protocol/base/error.h"

/** Closes every descriptor above standard error but @p kept. */
struct error *descriptors_close_others(int kept);

/** Raises the limit on their number as far as it goes, and gives the limit that held before. */
struct rlimit descriptors_raise_limit(void);
