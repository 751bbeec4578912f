/* Takes from a freshly forked process all but the means to compute and to talk on one socket. */
#pragma once

#include "protocol/base/error.h"

/** @p socket gets a new number. The process may grow by @p memory bytes, and dies with its parent.
 */
struct error *trace_jail_enter(int *socket, size_t memory);
