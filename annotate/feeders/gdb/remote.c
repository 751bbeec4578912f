#include "annotate/feeders/gdb/remote.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gator_aux.h"

#define MAX_REPEATS 5
#define MAX_NOISE 4096
#define QUOTED_SIZE 40
#define CLOSING_NS (500 * NS_PER_MS)
#define CHECK_THE_PORT "check that it is the port of a GDB server, such as OpenOCD's 3333"

bool remote_fail(struct remote *remote, const char *format, ...)
{
	if (*remote->problem)
		return false;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(remote->problem, sizeof(remote->problem), format, arguments);
	va_end(arguments);
	return false;
}

bool remote_reject(struct remote *remote, const char *question)
{
	char quoted[QUOTED_SIZE + 1] = "";
	for (size_t i = 0; i < remote->packet.size && i < QUOTED_SIZE; i++) {
		char byte = remote->packet.data[i];
		quoted[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
	}
	return remote_fail(remote, "%s answered %s with '%s'", remote->address, question, quoted);
}

/** The socket does not block: a server that leaves a whole buffer unread has stopped working. */
static bool put(struct remote *remote, const char *text)
{
	ssize_t sent = send(remote->fd, text, strlen(text), MSG_NOSIGNAL);
	return sent == (ssize_t)strlen(text) ||
	       remote_fail(remote, "%s %s", remote->address,
			   sent >= 0 || errno == EAGAIN ? "has stopped reading"
							: "closed the connection");
}

bool remote_begin(struct remote *remote, int fd)
{
	remote->fd = fd;
	remote->has_acks = true;
	return put(remote, "+"); // for whatever the server has sent already
}

bool remote_send(struct remote *remote, const char *text)
{
	snprintf(remote->sent, sizeof(remote->sent), "$%s#%02x", text, packet_checksum(text));
	return put(remote, remote->sent);
}

bool remote_interrupt(struct remote *remote)
{
	return put(remote, "\x03");
}

/** REMOTE_PACKET if bytes have come. */
static enum remote_result refill(struct remote *remote, uint64_t deadline_ns, const sigset_t *mask)
{
	uint64_t now_ns = gator_get_time();
	uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
	struct timespec left = { (time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S) };
	if (ppoll(&(struct pollfd){ remote->fd, POLLIN, 0 }, 1, &left, mask) <= 0)
		return REMOTE_QUIET;
	ssize_t size = recv(remote->fd, remote->input, sizeof(remote->input), 0);
	if (size <= 0) {
		remote_fail(remote, "%s closed the connection", remote->address);
		return REMOTE_FAILED;
	}
	remote->input_start = 0;
	remote->input_end = (size_t)size;
	return REMOTE_PACKET;
}

/* Closing with unread bytes resets the connection, which could cost the server our last packet. */
void remote_close(struct remote *remote)
{
	uint64_t deadline_ns = gator_get_time() + CLOSING_NS;
	shutdown(remote->fd, SHUT_WR);
	while (gator_get_time() < deadline_ns && refill(remote, deadline_ns, NULL) == REMOTE_PACKET)
		;
	close(remote->fd);
}

static bool fail_as_garbled(struct remote *remote)
{
	return remote_fail(remote, "the exchange with %s is garbled; " CHECK_THE_PORT,
			   remote->address);
}

static bool handle_event(struct remote *remote, enum packet_event event)
{
	switch (event) {
	case PACKET_ACK:
		*remote->sent = '\0';
		return true;
	case PACKET_NAK:
		return ++remote->repeats <= MAX_REPEATS
			       ? !remote->has_acks || put(remote, remote->sent)
			       : fail_as_garbled(remote);
	case PACKET_DAMAGED:
		return remote->has_acks && ++remote->repeats <= MAX_REPEATS
			       ? put(remote, "-")
			       : fail_as_garbled(remote);
	case PACKET_WHOLE:
		remote->repeats = 0;
		remote->noise = 0;
		return !remote->has_acks || put(remote, "+");
	case PACKET_NOISE:
		return ++remote->noise <= MAX_NOISE || fail_as_garbled(remote);
	default:
		return true;
	}
}

static enum remote_result pump(struct remote *remote, uint64_t deadline_ns, const sigset_t *mask,
			       bool until_ack)
{
	for (bool is_late = false;;) {
		while (remote->input_start < remote->input_end) {
			enum packet_event event =
				packet_feed(&remote->packet, remote->input[remote->input_start++]);
			if (!handle_event(remote, event))
				return REMOTE_FAILED;
			if (event == PACKET_WHOLE && !packet_is_output(&remote->packet))
				return REMOTE_PACKET;
			if (event == PACKET_ACK && until_ack)
				return REMOTE_QUIET;
		}
		enum remote_result result =
			is_late ? REMOTE_QUIET : refill(remote, deadline_ns, mask);
		if (result != REMOTE_PACKET)
			return result;
		is_late = gator_get_time() >= deadline_ns; // A server that never pauses ends here.
	}
}

enum remote_result remote_poll(struct remote *remote, uint64_t deadline_ns, const sigset_t *mask)
{
	return pump(remote, deadline_ns, mask, false);
}

enum remote_result remote_confirm(struct remote *remote)
{
	uint64_t patience_ns = *remote->problem ? CLOSING_NS : remote->timeout_ns;
	return remote->has_acks ? pump(remote, gator_get_time() + patience_ns, NULL, true)
				: REMOTE_QUIET;
}

bool remote_receive(struct remote *remote, const char *question)
{
	enum remote_result result =
		remote_poll(remote, gator_get_time() + remote->timeout_ns, NULL);
	if (result != REMOTE_QUIET)
		return result == REMOTE_PACKET;
	if (remote->noise)
		return fail_as_garbled(remote);
	return remote_fail(remote,
			   "%s did not answer %s within %g s; check that no debugger is attached "
			   "to it, or raise --timeout",
			   remote->address, question, (double)remote->timeout_ns / NS_PER_S);
}
