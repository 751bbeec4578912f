#include "agent/sources/annotate/inbox.h"

#include <poll.h>
#include <sys/socket.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"

void inbox_init(struct inbox *inbox, int listener_fd, unsigned backlog,
		void (*deliver)(struct inbox *inbox, const struct delivery *delivery))
{
	char line[32];
	uint64_t limit;
	if (file_read_line("/proc/sys/net/core/somaxconn", line, sizeof(line)) &&
	    text_parse_u64(line, UINT32_MAX, &limit))
		backlog = MIN(backlog, (unsigned)limit);
	*inbox = (struct inbox){ .listener_fd = listener_fd,
				 .backlog = backlog,
				 .deliver = deliver };
}

void inbox_deinit(struct inbox *inbox)
{
	while (inbox->silent_count)
		close(inbox->silent[--inbox->silent_count]);
}

/** The first descriptor that came with a message, or -1. Any others are closed. */
static int take_descriptor(struct msghdr *message)
{
	const struct cmsghdr *rights = CMSG_FIRSTHDR(message);
	if (!rights || rights->cmsg_level != SOL_SOCKET || rights->cmsg_type != SCM_RIGHTS)
		return -1;
	int fd = -1;
	for (size_t count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(fd); count-- > 0;) {
		fd_close(&fd);
		memcpy(&fd, CMSG_DATA(rights) + count * sizeof(fd), sizeof(fd));
	}
	return fd;
}

static pid_t peer_pid(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

/** Delivers a connection's offer, if it has one, and closes it. False if it is yet to speak. */
static bool hear(struct inbox *inbox, int connection)
{
	struct delivery delivery = { 0 };
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct iovec content = { &delivery.offer, sizeof(delivery.offer) };
	struct msghdr message = { .msg_iov = &content,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	ssize_t size = recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (size < 0 && errno == EAGAIN)
		return false;
	delivery.fd = size >= 0 ? take_descriptor(&message) : -1;
	if (size > 0) {
		delivery.pid = peer_pid(connection);
		inbox->deliver(inbox, &delivery);
	}
	fd_close(&delivery.fd);
	close(connection);
	return true;
}

/** After the shutdown, a send fails and its writer tries again. One just before it is heard. */
static void dismiss_oldest(struct inbox *inbox)
{
	int connection = inbox->silent[0];
	shutdown(connection, SHUT_RD);
	if (!hear(inbox, connection))
		close(connection);
	memmove(inbox->silent, inbox->silent + 1, --inbox->silent_count * sizeof(int));
}

static void hear_the_silent(struct inbox *inbox)
{
	unsigned kept = 0;
	for (unsigned i = 0; i < inbox->silent_count; i++) {
		if (!hear(inbox, inbox->silent[i]))
			inbox->silent[kept++] = inbox->silent[i];
	}
	inbox->silent_count = kept;
}

bool inbox_empty(struct inbox *inbox)
{
	hear_the_silent(inbox);
	// Unlike this, an accept() that finds nobody has already made a socket and a file.
	if (poll(&(struct pollfd){ .fd = inbox->listener_fd, .events = POLLIN }, 1, 0) == 0)
		return true;
	// The kernel queues one more than the backlog. Stopping there, a flood cannot keep us here.
	for (unsigned i = 0; i <= inbox->backlog; i++) {
		int connection = accept4(inbox->listener_fd, NULL, NULL, SOCK_CLOEXEC);
		if (connection < 0)
			return true;
		if (hear(inbox, connection))
			continue;
		if (inbox->silent_count == INBOX_MAX_SILENT)
			dismiss_oldest(inbox);
		inbox->silent[inbox->silent_count++] = connection;
	}
	return false;
}
