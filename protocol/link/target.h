/* How a user names the other end: HOST[:PORT] or [IPV6]:PORT. */
#pragma once

#include <stdint.h>

#include "protocol/base/error.h"

#define TARGET_DEFAULT_PORT 8080
#define TARGET_HOST_SIZE 256

struct target {
	char host[TARGET_HOST_SIZE]; // a name or a numeric address, without brackets
	uint16_t port;
	/** The shortest way to write it, for messages and for telling targets apart. */
	char name[TARGET_HOST_SIZE + sizeof("[]:65535")];
};

/** An IPv6 address without a port needs no brackets. Bad text is a usage error. */
struct error *target_parse(const char *text, struct target *out);

/** @p host is cut if it is longer than any valid name. */
struct target target_make(const char *host, uint16_t port);
