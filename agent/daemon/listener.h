/* The socket on which the daemon waits for hosts. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/link/tcp.h"

/**
 * Opens a non-blocking socket on the numeric @p address, or with NULL on all addresses of both
 * families. @p bound tells where it listens.
 */
struct error *listener_open(const char *address, uint16_t port, int *fd, union tcp_address *bound);

/** In the abstract namespace. It is gator's name, so that forwarding scripts need no change. */
#define LISTENER_LOCAL_NAME "streamline-data"

/** The same on a local socket, for a board that is reached through a tunnel. */
struct error *listener_open_local(int *fd);
