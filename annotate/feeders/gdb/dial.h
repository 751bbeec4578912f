/* Reaches a server by its address: IP:PORT, [IPV6]:PORT, a port of loopback, or a path. */
#pragma once

#include "annotate/feeders/gdb/remote.h"

/** A connected socket that does not block, or -1 with the reason in @p remote. */
int dial(struct remote *remote);
