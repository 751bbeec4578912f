#include "agent/sources/perf/ring.h"

#include <sys/mman.h>

#include "agent/sources/perf/event.h"

static size_t mapping_size(uint32_t size)
{
	return (size_t)sysconf(_SC_PAGESIZE) + size;
}

int ring_open(struct ring *ring, uint32_t cpu, uint32_t size, uint32_t wake_bytes)
{
	struct perf_event_attr owner = event_for_nothing();
	owner.disabled = true;
	owner.watermark = true;
	owner.wakeup_watermark = wake_bytes;
	AUTO_CLOSE int fd = event_open(&owner, 0, (int)cpu);
	if (fd < 0)
		return errno;
	void *mapping = mmap(NULL, mapping_size(size), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (mapping == MAP_FAILED)
		return errno;
	ring->watch.fd = fd_take(&fd);
	ring->control = mapping;
	ring->data = (const uint8_t *)mapping + mapping_size(0);
	ring->size = size;
	return 0;
}

void ring_close(struct ring *ring, struct loop *loop)
{
	if (!ring->control)
		return;
	loop_forget(loop, &ring->watch);
	munmap(TAKE(ring->control), mapping_size(ring->size));
	fd_close(&ring->watch.fd);
}

static uint32_t *low_half(__u64 *position)
{
	return (uint32_t *)position + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/** Also notes whether the ring is full, by the tail that the kernel knows of. */
static uint32_t load_head(struct ring *ring)
{
	// Pairs with the write barrier in the kernel's perf_output_put_handle().
	uint32_t head = __atomic_load_n(low_half(&ring->control->data_head), __ATOMIC_ACQUIRE);
	uint32_t used = head - *low_half(&ring->control->data_tail);
	if (head != ring->latest_head)
		ring->was_full = used > ring->size - MIN(ring->size / 4, RING_MAX_RECORD_SIZE);
	ring->latest_head = head;
	return head;
}

void ring_look(struct ring *ring)
{
	if (ring->control)
		ring->head = load_head(ring);
}

void ring_release(struct ring *ring)
{
	if (!ring->control)
		return;
	load_head(ring); // It may have filled while we read it.
	// Our reads of the records come before the kernel's check for room, in perf_output_begin().
	__atomic_store_n(low_half(&ring->control->data_tail), ring->tail, __ATOMIC_RELEASE);
}

static void copy_to_scratch(struct ring *ring, uint32_t size)
{
	uint32_t offset = ring->tail & (ring->size - 1), first = MIN(ring->size - offset, size);
	memcpy(ring->scratch, ring->data + offset, first);
	memcpy((uint8_t *)ring->scratch + first, ring->data, size - first);
}

const struct perf_event_header *ring_copy_next(struct ring *ring)
{
	const struct perf_event_header *copy = (const void *)ring->scratch;
	copy_to_scratch(ring, sizeof(*copy));
	copy_to_scratch(ring, copy->size);
	return copy;
}
