/* Part of streamline_annotate.c: files that go to a capture as descriptors, beside a ring. */
#ifndef GHARIAL_PARCEL_H
#define GHARIAL_PARCEL_H

#include "gharial_outlet.h"

/** How much one outlet's capture may leave untaken. The least weight bounds their number too. */
#define PARCELS_MAX_WEIGHT (UINT32_C(64) << 20)
#define PARCEL_MIN_WEIGHT (UINT32_C(1) << 20)

/** Gives a memfd with a copy of the bytes, which nobody can change; or -1. */
static inline int parcel_create(const void *data, uint32_t size)
{
	int fd = memory_open("gharial-image", size);
	if (fd < 0)
		return -1;
	uint32_t done = 0;
	for (ssize_t step;
	     done < size && (step = write(fd, (const char *)data + done, size - done)) > 0;)
		done += (uint32_t)step;
	if (done == size && fcntl(fd, F_ADD_SEALS, MEMORY_FIXED_SIZE | F_SEAL_WRITE) == 0)
		return fd;
	close(fd);
	return -1;
}

static inline uint32_t parcel_weight(uint32_t size)
{
	return size < PARCEL_MIN_WEIGHT ? PARCEL_MIN_WEIGHT : size;
}

/** Whether the capture has taken enough of the earlier parcels to be sent another. */
static inline bool parcel_is_welcome(struct outlet *outlet, uint32_t size)
{
	struct parcel_batch *older = &outlet->parcels[0], *newer = &outlet->parcels[1];
	ring_load_tail(&outlet->ring);
	for (int i = 0; i < 2 && !(older->weight && ring_holds(&outlet->ring, older->last)); i++) {
		*older = *newer;
		newer->weight = 0;
	}
	return older->weight + newer->weight + parcel_weight(size) <= PARCELS_MAX_WEIGHT;
}

/** A count would start again after exec, and in each copy of the library that a process has. */
static inline uint64_t parcel_number(void)
{
	static uint32_t serial;
	uint64_t moment = clock_now() + __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
	return (uint64_t)syscall(SYS_gettid) << 42 | (moment & ((UINT64_C(1) << 42) - 1));
}

/** Gives its number, which the ring's next record must name; or 0 if it could not be sent. */
static inline uint64_t parcel_send(struct outlet *outlet, int fd, uint32_t size)
{
	int socket_fd = outlet_connect(outlet);
	if (socket_fd < 0)
		return 0;
	uint64_t number = parcel_number();
	bool sent = outlet_send_offer(outlet, socket_fd, fd, number);
	close(socket_fd);
	if (!sent)
		return 0;
	outlet->parcels[1].weight += parcel_weight(size);
	outlet->parcels[1].last = outlet->ring.head;
	return number;
}

#endif
