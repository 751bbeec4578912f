/*
 * Part of streamline_annotate.c: an outlet leads from one writer to one capture. It keeps no
 * descriptor, so a program may close or reuse any that it likes.
 */
#ifndef GHARIAL_OUTLET_H
#define GHARIAL_OUTLET_H

#include <sys/socket.h>
#include <sys/un.h>

#include "gharial_ring.h"

/** How soon to offer a ring again, when the capture or this process could not take one. */
#define OUTLET_RETRY_NS UINT64_C(10000000)

/** How often to ask whether a capture that does not read is still there. */
#define OUTLET_PATIENCE_NS UINT64_C(5000000000)

#define REPLAY_DONE UINT32_MAX

/** Parcels that the capture may not have taken yet. */
struct parcel_batch {
	uint32_t weight;
	uint32_t last; // the position of the last one's record
};

struct outlet {
	struct ring ring;
	uint32_t clear_until; // up to this position, writing needs no other care
	uint64_t last_ticks;
	bool introduced;     // the ring knows which thread writes it
	uint32_t knocked_at; // the ring's head at the last knock
	uint64_t retry_ns;
	uint32_t populated; // bytes of the ring's memory that have their pages
	uint32_t names_replayed, definitions_replayed; // the next slot, or REPLAY_DONE
	uint64_t replay_ns;
	struct parcel_batch parcels[2]; // the older first
	uint64_t token;
	struct gharial_count dropped[GHARIAL_DROP_REASONS]; // while there is no ring
	char address[GHARIAL_ADDRESS_SIZE];
};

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

/** Offers @p fd as the parcel of that number, or with 0 as the outlet's ring. */
static inline bool outlet_send_offer(const struct outlet *outlet, int socket_fd, int fd,
				     uint64_t parcel)
{
	struct gharial_offer offer;
	memset(&offer, 0, sizeof(offer));
	offer.magic = GHARIAL_OFFER_MAGIC;
	offer.version = GHARIAL_ABI_VERSION;
	offer.kind = parcel ? GHARIAL_OFFER_PARCEL : GHARIAL_OFFER_RING;
	offer.token = outlet->token;
	offer.own_pid = (uint32_t)getpid();
	offer.own_parent_pid = (uint32_t)getppid();
	offer.data_offset = parcel ? 0 : RING_DATA_OFFSET;
	offer.data_size = parcel ? 0 : outlet->ring.size;
	offer.parcel = parcel;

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
	memcpy(CMSG_DATA(rights), &fd, sizeof(int));
	return sendmsg(socket_fd, &message, MSG_NOSIGNAL) == (ssize_t)sizeof(offer);
}

/** Makes a ring and hands it over. If that fails, the outlet stays without one. */
static inline void outlet_offer_ring(struct outlet *outlet, int socket_fd, uint32_t ring_size)
{
	int ring_fd = ring_init(&outlet->ring, ring_size);
	if (ring_fd < 0)
		return;
	memcpy(outlet->ring.shared->dropped, outlet->dropped, sizeof(outlet->dropped));
	if (!outlet_send_offer(outlet, socket_fd, ring_fd, 0))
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

static inline void outlet_count_drops(struct outlet *outlet, enum gharial_drop_reason reason,
				      uint32_t count)
{
	struct gharial_ring *shared = outlet->ring.shared;
	count_add(shared ? &shared->dropped[reason] : &outlet->dropped[reason], count);
}

static inline void outlet_count_drop(struct outlet *outlet, enum gharial_drop_reason reason)
{
	outlet_count_drops(outlet, reason, 1);
}

static inline bool outlet_has_replayed(const struct outlet *outlet)
{
	return outlet->names_replayed == REPLAY_DONE && outlet->definitions_replayed == REPLAY_DONE;
}

static inline void outlet_replay_again(struct outlet *outlet)
{
	outlet->names_replayed = outlet->definitions_replayed = 0;
	outlet->clear_until = outlet->ring.head;
}

/** Whether @p span bytes can be written without more ado. Never without a ring. */
static IN_LINE bool outlet_is_clear(const struct outlet *outlet, uint32_t span)
{
	return (int32_t)(outlet->clear_until - outlet->ring.head) >= (int32_t)span &&
	       !ring_is_closed(&outlet->ring);
}

/**
 * Gives the ring pages up to @p position, a step at a time: one call is cheaper than a fault for
 * each, and a quiet thread should not pay for the whole ring. Before Linux 5.14 they just fault.
 */
static inline void outlet_populate(struct outlet *outlet, uint32_t position)
{
	uint32_t total = RING_DATA_OFFSET + outlet->ring.size;
	int errnum = errno;
	while (outlet->populated < total && outlet->populated < RING_DATA_OFFSET + position) {
		uint32_t left = total - outlet->populated;
		uint32_t step = left < MEMORY_PAGE_SIZE ? left : MEMORY_PAGE_SIZE;
		if (outlet->populated)
			madvise((char *)outlet->ring.shared + outlet->populated, step,
				MADV_POPULATE_WRITE);
		outlet->populated += step;
	}
	errno = errnum;
}

/** With room for @p span bytes: finds the next knock, new pages, a full ring or the ring's end. */
static inline void outlet_look_ahead(struct outlet *outlet, uint32_t span)
{
	struct ring *ring = &outlet->ring;
	ring_load_tail(ring);
	outlet_populate(outlet, ring->head + span);
	uint32_t since = ring_holds(ring, outlet->knocked_at - 1) ? outlet->knocked_at : ring->tail;
	uint32_t until = since + ring->size / 4;
	if (until - ring->tail > ring->size)
		until = ring->tail + ring->size;
	if (outlet->populated < RING_DATA_OFFSET + ring->size &&
	    until > outlet->populated - RING_DATA_OFFSET)
		until = outlet->populated - RING_DATA_OFFSET;
	if ((int32_t)(until - ring->head) > (int32_t)ring_room_before_end(ring))
		until = ring->head + ring_room_before_end(ring);
	outlet->clear_until = outlet_has_replayed(outlet) ? until : ring->head;
}

/** Gives a record the time, in the cheapest form that the capture takes. */
static IN_LINE void outlet_stamp(struct outlet *outlet, struct gharial_record *header)
{
	uint32_t features =
		__atomic_load_n(&outlet->ring.shared->reader_features, __ATOMIC_RELAXED);
	uint64_t ticks;
	if (features & GHARIAL_COUNTER_TIME && clock_read_counter(&ticks)) {
		// Two readings that are not ordered may pass each other.
		header->time = outlet->last_ticks =
			ticks > outlet->last_ticks ? ticks : outlet->last_ticks;
		header->flags = GHARIAL_COUNTER_TIME;
	} else {
		header->time = clock_now();
		header->flags = 0;
	}
}

#endif
