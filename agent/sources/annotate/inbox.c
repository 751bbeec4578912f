#include "agent/sources/annotate/inbox.h"

#include <poll.h>
#include <sys/socket.h>

#include "agent/sources/annotate/closer.h"
#include "protocol/base/clock.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

/* One take ends after this long, or after so many connections, which bounds the waiting marks. */
#define TAKE_NS (2 * NS_PER_MS)
#define TAKE_COUNT 256

void inbox_init(struct inbox *inbox, int listener_fd, unsigned backlog,
		bool (*deliver)(struct inbox *inbox, struct delivery *delivery))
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
	while (inbox->silent_count) {
		struct caller caller = inbox->silent[--inbox->silent_count];
		closer_hang_up(caller.connection, caller.sender.uid);
	}
}

/** The descriptor that came with a message. -1 if there was none, or more than one. */
static int take_descriptor(struct msghdr *message, uid_t sender)
{
	const struct cmsghdr *rights = CMSG_FIRSTHDR(message);
	if (!rights || rights->cmsg_level != SOL_SOCKET || rights->cmsg_type != SCM_RIGHTS)
		return -1;
	size_t count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	for (size_t i = 0; i < count; i++) {
		int fd;
		memcpy(&fd, CMSG_DATA(rights) + i * sizeof(fd), sizeof(fd));
		if (count == 1)
			return fd;
		closer_close(fd, sender);
	}
	return -1;
}

static struct sender sender_of(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return (struct sender){ .uid = (uid_t)-1 };
	return (struct sender){ peer.pid, peer.uid };
}

static void hang_up(struct inbox *inbox, struct caller caller, enum call call)
{
	closer_hang_up(caller.connection, caller.sender.uid);
	if (inbox->note_call)
		inbox->note_call(inbox, caller.sender.uid, call);
}

/** Delivers a connection's offer, if it has one, and closes it. False if it is yet to speak. */
static bool hear(struct inbox *inbox, struct caller caller)
{
	if (closer_is_clogged(caller.sender.uid)) {
		hang_up(inbox, caller, CALL_OBSTRUCTED);
		return true;
	}
	struct delivery delivery = { .sender = caller.sender };
	uint8_t rest[sizeof(uint64_t) + GHARIAL_TEXT_MAX_SIZE + 1];
	// Room for all, since the kernel would close on this thread those that do not fit.
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(INBOX_MAX_DESCRIPTORS * sizeof(int))];
	struct iovec content[] = { { &delivery.offer, sizeof(delivery.offer) },
				   { rest, sizeof(rest) } };
	struct msghdr message = { .msg_iov = content,
				  .msg_iovlen = ARRAY_SIZE(content),
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	ssize_t size = recvmsg(caller.connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (size < 0 && errno == EAGAIN)
		return false;
	delivery.fd = size >= 0 ? take_descriptor(&message, caller.sender.uid) : -1;
	if (size > (ssize_t)sizeof(delivery.offer))
		delivery.rest = bytes_make(rest, (size_t)size - sizeof(delivery.offer));
	bool is_useful = size > 0 && inbox->deliver(inbox, &delivery);
	closer_close(delivery.fd, caller.sender.uid);
	hang_up(inbox, caller, is_useful ? CALL_USEFUL : CALL_IDLE);
	return true;
}

/** The oldest of the process with the most, of the user with the most. */
static unsigned choose_dismissal(const struct inbox *inbox)
{
	unsigned chosen = 0, highest = 0;
	for (unsigned i = 0; i < inbox->silent_count; i++) {
		unsigned score = 0;
		for (unsigned k = 0; k < inbox->silent_count; k++) {
			struct sender one = inbox->silent[i].sender,
				      other = inbox->silent[k].sender;
			if (one.uid == other.uid)
				score += INBOX_MAX_SILENT + (one.pid == other.pid ? 1u : 0u);
		}
		if (score > highest) {
			highest = score;
			chosen = i;
		}
	}
	return chosen;
}

/** After the shutdown, a send fails and its writer tries again. One just before it is heard. */
static void dismiss_one(struct inbox *inbox)
{
	unsigned index = choose_dismissal(inbox);
	struct caller caller = inbox->silent[index];
	shutdown(caller.connection, SHUT_RD);
	if (!hear(inbox, caller))
		hang_up(inbox, caller, CALL_IDLE);
	memmove(inbox->silent + index, inbox->silent + index + 1,
		(--inbox->silent_count - index) * sizeof(caller));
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

static bool accept_one(struct inbox *inbox)
{
	int connection = accept4(inbox->listener_fd, NULL, NULL, SOCK_CLOEXEC);
	if (connection < 0)
		return false;
	struct caller caller = { connection, sender_of(connection) };
	if (hear(inbox, caller))
		return true;
	if (inbox->silent_count == INBOX_MAX_SILENT)
		dismiss_one(inbox);
	inbox->silent[inbox->silent_count++] = caller;
	return true;
}

enum inbox_state inbox_take(struct inbox *inbox)
{
	uint64_t deadline_ns = clock_now_ns() + TAKE_NS;
	hear_the_silent(inbox);
	// Unlike this, an accept() that finds nobody has already made a socket and a file.
	bool has_any = poll(&(struct pollfd){ .fd = inbox->listener_fd, .events = POLLIN }, 1, 0);
	for (unsigned count = 1; has_any && accept_one(inbox); count++) {
		// The kernel queues one more than the backlog.
		if (++inbox->streak % (inbox->backlog + 1) == 0)
			return INBOX_CROWDED;
		if (count == TAKE_COUNT || clock_now_ns() >= deadline_ns)
			return INBOX_HAS_MORE;
	}
	inbox->streak = 0;
	return INBOX_EMPTY;
}
