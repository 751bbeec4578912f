#include "annotate/feeders/gdb/dial.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#define HOST_SIZE 64

/** 0 or an errno value. */
static int await_connection(const struct remote *remote, int fd)
{
	int error = ETIMEDOUT;
	if (poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, (int)(remote->timeout_ns / NS_PER_MS)) > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	return error;
}

/** -1 with errno on failure. */
static int connect_to(const struct remote *remote, const struct sockaddr *address, socklen_t size)
{
	int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -1;
	int error = connect(fd, address, size) < 0 ? errno : 0;
	if (error == EINPROGRESS)
		error = await_connection(remote, fd);
	if (error) {
		close(fd);
		errno = error;
		return -1;
	}
	if (address->sa_family != AF_UNIX) // The core stands still while a packet is held back.
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return fd;
}

static int dial_path(const struct remote *remote)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t size = strlen(remote->address);
	errno = ENAMETOOLONG;
	if (size >= sizeof(address.sun_path))
		return -1;
	memcpy(address.sun_path, remote->address, size);
	return connect_to(remote, (struct sockaddr *)&address, sizeof(address));
}

/** The port, or 0 if the address has none. */
static uint16_t split_address(const char *address, char host[static HOST_SIZE])
{
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	int size = colon ? (int)(colon - address) : 0;
	int brackets = size >= 2 && *address == '[' && colon[-1] == ']';
	snprintf(host, HOST_SIZE, "%.*s", size - 2 * brackets, address + brackets);
	if (!*host || !strcmp(host, "localhost"))
		snprintf(host, HOST_SIZE, "127.0.0.1");
	unsigned long number = strtoul(port, NULL, 10);
	return port[strspn(port, "0123456789")] || number > UINT16_MAX ? 0 : (uint16_t)number;
}

/* Names are not looked up, because a static program would need the C library's plug-ins for it. */
static int dial_host(struct remote *remote)
{
	char host[HOST_SIZE];
	uint16_t port = htons(split_address(remote->address, host));
	struct sockaddr_in v4 = { .sin_family = AF_INET, .sin_port = port };
	struct sockaddr_in6 v6 = { .sin6_family = AF_INET6, .sin6_port = port };
	if (port && inet_pton(AF_INET, host, &v4.sin_addr) == 1)
		return connect_to(remote, (struct sockaddr *)&v4, sizeof(v4));
	if (port && inet_pton(AF_INET6, host, &v6.sin6_addr) == 1)
		return connect_to(remote, (struct sockaddr *)&v6, sizeof(v6));
	remote_fail(remote,
		    "'%s' is no address; give IP:PORT, localhost:PORT, or a path with a slash",
		    remote->address);
	return -1;
}

int dial(struct remote *remote)
{
	int fd = strchr(remote->address, '/') ? dial_path(remote) : dial_host(remote);
	if (fd < 0)
		remote_fail(remote, "cannot connect to %s: %s; start OpenOCD, or QEMU with -gdb",
			    remote->address, strerror(errno));
	return fd;
}
