/* The places that Arm's library connects to, and who is at the other end of a connection. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Abstract names, and ports on loopback. */
#define LEGACY_PARENT_NAME "streamline-annotate-parent"
#define LEGACY_DATA_NAME "streamline-annotate"
#define LEGACY_PARENT_PORT 8082
#define LEGACY_DATA_PORT 8083

/** Our own: while it is bound, the first daemon wants the data socket back from another. */
#define LEGACY_CLAIM_NAME "gharial-wants-streamline-annotate"

#define LEGACY_BACKLOG 1024

/** For the owner of a TCP socket that was closed before we could ask. */
#define LEGACY_UNKNOWN_USER ((uid_t)-2)

struct legacy_owner {
	pid_t pid; // 0 if it is not known, or outside our namespace
	uid_t uid;
	bool is_tcp;
	uint32_t inode; // of a TCP client's socket, or 0 if that is not known
};

/* These give a socket that does not block, or -1 with errno. */
int legacy_listen_local(const char *name);
int legacy_listen_tcp(const char *address, uint16_t port);
int legacy_connect_local(const char *name);

/** What the kernel says of an accepted connection. For TCP, that does not include a pid. */
struct legacy_owner legacy_socket_owner(int fd);

/** The process that has the TCP socket open, or 0. It tries @p guess first, and may be slow. */
pid_t legacy_find_holder(const struct legacy_owner *owner, pid_t guess);

/** Whose process that is, or LEGACY_UNKNOWN_USER. */
uid_t legacy_user_of(pid_t pid);
