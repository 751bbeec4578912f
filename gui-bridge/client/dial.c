#include "gui-bridge/client/dial.h"

#include <netdb.h>
#include <poll.h>
#include <stdio.h>

#include "protocol/base/clock.h"
#include "protocol/link/tcp.h"

#define MAX_ATTEMPTS 16
/** The head start of each address over the next, as RFC 8305 recommends. */
#define ATTEMPT_DELAY_NS (250 * NS_PER_MS)

struct race {
	struct pollfd attempts[MAX_ATTEMPTS]; // a failed one has -1 as its descriptor
	size_t count;
	size_t running;
	int errnum; // the most telling failure
};

static void race_deinit(struct race *race)
{
	for (size_t i = 0; i < race->count; i++)
		fd_close(&race->attempts[i].fd);
}

static void race_note_failure(struct race *race, int errnum)
{
	// A refusal shows that the board is there, whatever became of its other addresses.
	if (race->errnum != ECONNREFUSED)
		race->errnum = errnum;
}

static void race_enter(struct race *race, const struct addrinfo *address)
{
	AUTO_CLOSE int fd =
		socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 ||
	    (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS)) {
		race_note_failure(race, errno);
		return;
	}
	race->attempts[race->count++] = (struct pollfd){ .fd = fd_take(&fd), .events = POLLOUT };
	race->running++;
}

/** The socket of an attempt that has succeeded by the deadline, or -1. */
static int race_wait(struct race *race, uint64_t deadline_ns)
{
	if (!race->running || poll(race->attempts, race->count, clock_timeout_ms(deadline_ns)) <= 0)
		return -1;
	for (struct pollfd *each = race->attempts; each < race->attempts + race->count; each++) {
		if (!each->revents)
			continue;
		int errnum = 0;
		socklen_t size = sizeof(errnum);
		getsockopt(each->fd, SOL_SOCKET, SO_ERROR, &errnum, &size);
		if (!errnum)
			return fd_take(&each->fd);
		race_note_failure(race, errnum);
		fd_close(&each->fd);
		race->running--;
	}
	return -1;
}

/** Returns the socket, or -1 with errno. */
static int connect_to_any(const struct addrinfo *next)
{
	AUTO(race_deinit) struct race race = { 0 };
	uint64_t deadline_ns = clock_now_ns() + DIAL_TIMEOUT_S * NS_PER_S;
	while ((next || race.running) && clock_now_ns() < deadline_ns) {
		if (next) {
			race_enter(&race, next);
			next = race.count < MAX_ATTEMPTS ? next->ai_next : NULL;
		}
		int fd = race_wait(&race, next ? clock_now_ns() + ATTEMPT_DELAY_NS : deadline_ns);
		if (fd >= 0)
			return fd;
	}
	if (race.running)
		race_note_failure(&race, ETIMEDOUT);
	errno = race.errnum;
	return -1;
}

static struct error *explain(int errnum, const struct target *target)
{
	struct error *error = error_from_errno(errnum, "cannot connect to port %u of %s",
					       target->port, target->host);
	switch (errnum) {
	case ECONNREFUSED:
		return error_advise(error, "start gatord there, or give its port as HOST:PORT");
	case ETIMEDOUT:
		return error_advise(error,
				    "check the address, and that no firewall drops the port");
	default:
		return error_advise(error,
				    "check the address, and that the board is on the network");
	}
}

struct error *dial(const struct target *target, int *fd)
{
	char port[8];
	snprintf(port, sizeof(port), "%u", target->port);
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *addresses;
	int result = getaddrinfo(target->host, port, &hints, &addresses);
	if (result)
		return error_create(ERROR_NOT_FOUND,
				    "cannot find the host %s: %s; check the name, or give the "
				    "board's IP address",
				    target->host,
				    result == EAI_SYSTEM ? strerror(errno) : gai_strerror(result));
	*fd = connect_to_any(addresses);
	int errnum = errno;
	freeaddrinfo(addresses);
	if (*fd < 0)
		return explain(errnum, target);
	tcp_tune(*fd);
	return NULL;
}
