#include "agent/daemon/listener.h"

#include <stddef.h>
#include <sys/un.h>

/** Returns the socket, or -1 with errno. */
static int listen_at(const union tcp_address *address)
{
	AUTO_CLOSE int fd =
		socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -1;
	int yes = 1, no = 0;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
	if (address->any.sa_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof(no));
	if (bind(fd, &address->any, tcp_address_size(address)) < 0 || listen(fd, SOMAXCONN) < 0)
		return -1;
	return fd_take(&fd);
}

static struct error *explain(int errnum, const char *address, uint16_t port)
{
	struct error *error = error_from_errno(errnum, "cannot listen on port %u of %s", port,
					       address ? address : "this board");
	switch (errnum) {
	case EADDRINUSE:
		return error_advise(error,
				    "stop the program that has it, or choose another with -p");
	case EACCES:
		return error_advise(error, "choose a port above 1023 with -p");
	case EADDRNOTAVAIL:
		return error_advise(error, "give --listen one of this board's own addresses");
	default:
		return error;
	}
}

struct error *listener_open(const char *address, uint16_t port, int *fd, union tcp_address *bound)
{
	if (!tcp_address_parse(address ? address : "::", port, bound))
		return error_create(ERROR_USAGE,
				    "--listen wants a numeric address such as 127.0.0.1, not '%s'",
				    address);
	*fd = listen_at(bound);
	if (*fd < 0 && errno == EAFNOSUPPORT && !address) { // A kernel without IPv6.
		tcp_address_parse("0.0.0.0", port, bound);
		*fd = listen_at(bound);
	}
	socklen_t size = sizeof(*bound);
	if (*fd < 0 || getsockname(*fd, &bound->any, &size) < 0)
		return explain(errno, address, port);
	return NULL;
}

struct error *listener_open_local(int *fd)
{
	const struct sockaddr_un address = { AF_UNIX, "\0" LISTENER_LOCAL_NAME };
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + sizeof(LISTENER_LOCAL_NAME);
	*fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (*fd >= 0 && bind(*fd, (const struct sockaddr *)&address, size) == 0 &&
	    listen(*fd, SOMAXCONN) == 0)
		return NULL;
	struct error *error = error_from_errno(errno, "cannot listen on @" LISTENER_LOCAL_NAME);
	return error->errnum == EADDRINUSE ? error_advise(error, "stop the gatord that has it")
					   : error;
}
