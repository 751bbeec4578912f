/*
 * Part of streamline_annotate.c: an outlet leads from one writer to one capture. It keeps no
 * descriptor, so a program may close or reuse any that it likes.
 */
#ifndef GHARIAL_OUTLET_H
#define GHARIAL_OUTLET_H

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

#include "gharial_ring.h"

/** How soon to offer a ring again, when the capture or this process could not take one. */
#define OUTLET_RETRY_NS UINT64_C(10000000)

/** How often to ask whether a capture that does not read is still there. */
#define OUTLET_PATIENCE_NS UINT64_C(5000000000)

struct outlet {
	struct ring ring;
	bool introduced;     // the ring knows which thread writes it
	uint32_t knocked_at; // the ring's head at the last knock
	uint64_t retry_ns;
	uint64_t token;
	struct gharial_count dropped[GHARIAL_DROP_REASONS]; // while there is no ring
	char address[GHARIAL_ADDRESS_SIZE];
};

static inline uint64_t clock_now(void)
{
	struct timespec now;
	if (clock_gettime(CLOCK_MONOTONIC_RAW, &now) != 0)
		return UINT64_MAX;
	return (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
}

/** Gives a connected socket, or -1 with errno. It does not wait. */
static inline int outlet_connect(const struct outlet *outlet)
{
	struct sockaddr_un address;
	size_t size = strlen(outlet->address);
	address.sun_family = AF_UNIX;
	memcpy(address.sun_path, outlet->address, size + 1);
	if (address.sun_path[0] == '@')
		address.sun_path[0] = '\0';
	size += offsetof(struct sockaddr_un, sun_path);

	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, (socklen_t)size) == 0)
		return fd;
	int errnum = errno;
	close(fd);
	errno = errnum;
	return -1;
}

/** Whether a call failed for want of something that may be there later. */
static inline bool failure_may_pass(int errnum)
{
	return errnum == EAGAIN || errnum == EMFILE || errnum == ENFILE || errnum == ENOMEM ||
	       errnum == ENOBUFS;
}

static inline bool outlet_send_offer(const struct outlet *outlet, int socket_fd, int ring_fd)
{
	struct gharial_offer offer;
	memset(&offer, 0, sizeof(offer));
	offer.magic = GHARIAL_OFFER_MAGIC;
	offer.version = GHARIAL_ABI_VERSION;
	offer.kind = GHARIAL_OFFER_RING;
	offer.token = outlet->token;
	offer.own_pid = (uint32_t)getpid();
	offer.own_parent_pid = (uint32_t)getppid();
	offer.data_offset = RING_DATA_OFFSET;
	offer.data_size = outlet->ring.size;

	union {
		size_t alignment;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control;
	struct iovec content = { &offer, sizeof(offer) };
	struct msghdr message;
	memset(&control, 0, sizeof(control));
	memset(&message, 0, sizeof(message));
	message.msg_iov = &content;
	message.msg_iovlen = 1;
	message.msg_control = &control;
	message.msg_controllen = sizeof(control.bytes);

	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(sizeof(int));
	memcpy(CMSG_DATA(rights), &ring_fd, sizeof(int));
	return sendmsg(socket_fd, &message, MSG_NOSIGNAL) == (ssize_t)sizeof(offer);
}

/** Makes a ring and hands it over. If that fails, the outlet stays without one. */
static inline void outlet_offer_ring(struct outlet *outlet, int socket_fd, uint32_t ring_size)
{
	int ring_fd = ring_init(&outlet->ring, ring_size);
	if (ring_fd < 0)
		return;
	memcpy(outlet->ring.shared->dropped, outlet->dropped, sizeof(outlet->dropped));
	if (!outlet_send_offer(outlet, socket_fd, ring_fd))
		ring_deinit(&outlet->ring);
	close(ring_fd);
}

/**
 * Whether a failed connection means that the capture is no more. A missing socket does not prove
 * it, because chroot() hides that of a living one: the ring must also have gone unread for long.
 */
static inline bool outlet_is_orphan(struct outlet *outlet, int errnum, uint64_t now_ns)
{
	struct ring *ring = &outlet->ring;
	if (failure_may_pass(errnum))
		return false;
	if (!ring->shared || errnum == ECONNREFUSED)
		return true;
	ring_load_tail(ring);
	return now_ns >= outlet->retry_ns && (int32_t)(outlet->knocked_at - ring->tail) > 0;
}

/** Offers a ring if the capture has none yet, or else knocks. False if the capture is done. */
static inline bool outlet_call(struct outlet *outlet, uint32_t ring_size)
{
	if (outlet->ring.shared && ring_is_closed(&outlet->ring))
		return false;
	uint64_t now_ns = clock_now();
	int socket_fd = outlet_connect(outlet);
	if (socket_fd >= 0) {
		if (!outlet->ring.shared)
			outlet_offer_ring(outlet, socket_fd, ring_size);
		close(socket_fd);
	} else if (outlet_is_orphan(outlet, errno, now_ns)) {
		return false;
	}
	outlet->knocked_at = outlet->ring.head;
	outlet->retry_ns = now_ns + (outlet->ring.shared ? OUTLET_PATIENCE_NS : OUTLET_RETRY_NS);
	return true;
}

/** Whether to outlet_call() before writing. A ring over a quarter full knocks once a quarter. */
static inline bool outlet_is_due(struct outlet *outlet, uint64_t now_ns)
{
	struct ring *ring = &outlet->ring;
	if (!ring->shared)
		return now_ns >= outlet->retry_ns;
	if (ring_is_closed(ring))
		return true;
	uint32_t quarter = ring->size / 4;
	return !ring_has_room(ring, 3 * quarter) &&
	       (ring->head - outlet->knocked_at >= quarter || now_ns >= outlet->retry_ns);
}

static inline void outlet_count_drop(struct outlet *outlet, enum gharial_drop_reason reason)
{
	struct gharial_ring *shared = outlet->ring.shared;
	count_increment(shared ? &shared->dropped[reason] : &outlet->dropped[reason]);
}

#endif
