/* Opens a TCP connection to a target, and explains a failure in terms of what to check. */
#pragma once

#include "protocol/link/target.h"

/** How long a board has to accept a connection, and then again to complete the greeting. */
#define DIAL_TIMEOUT_S 10

/** Waits. Of a name's addresses, the first to answer wins. The socket does not block. */
struct error *dial(const struct target *target, int *fd);
