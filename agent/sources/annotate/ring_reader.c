#include "agent/sources/annotate/ring_reader.h"

#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define MAX_DATA_OFFSET MIB

/** What is no longer than this lies in the pages of its own header and the next. */
#define MAX_MAPPED_COPY (4 * KIB)

/** While there is more to read, room is given back in such steps, to spare the cache line. */
#define RELEASE_STEP (16 * KIB)

// Released programs depend on these, whatever the processor.
_Static_assert(sizeof(struct gharial_bell) == 8, "ABI");
_Static_assert(sizeof(struct gharial_offer) == 40, "ABI");
_Static_assert(offsetof(struct gharial_offer, token) == 8, "ABI");
_Static_assert(offsetof(struct gharial_ring, dropped) == 128, "ABI");
_Static_assert(offsetof(struct gharial_ring, tail) == 256, "ABI");
_Static_assert(offsetof(struct gharial_ring, closed) == 384, "ABI");
_Static_assert(sizeof(struct gharial_ring) == 512, "ABI");
_Static_assert(sizeof(struct gharial_record) == 16, "ABI");
_Static_assert(sizeof(struct gharial_thread) == 20, "ABI");

static struct gharial_ring *shared(const struct ring_reader *reader)
{
	return reader->memory.start;
}

bool ring_reader_init(struct ring_reader *reader, int fd, const struct gharial_offer *offer)
{
	uint32_t offset = offer->data_offset, size = offer->data_size;
	if (offset < sizeof(struct gharial_ring) || offset > MAX_DATA_OFFSET ||
	    size < GHARIAL_RING_MIN_SIZE || size > GHARIAL_RING_MAX_SIZE || (size & (size - 1)))
		return false;
	*reader = (struct ring_reader){ .size = size };
	if (!shared_memory_init(&reader->memory, fd, (size_t)offset + size))
		return false;
	reader->data = (const uint8_t *)reader->memory.start + offset;
	return true;
}

void ring_reader_deinit(struct ring_reader *reader)
{
	ring_reader_close(reader);
	shared_memory_deinit(&reader->memory);
}

void ring_reader_close(struct ring_reader *reader)
{
	__atomic_store_n(&shared(reader)->closed, 1, __ATOMIC_RELAXED);
}

void ring_reader_set_features(struct ring_reader *reader, uint32_t features)
{
	__atomic_store_n(&shared(reader)->reader_features, features, __ATOMIC_RELAXED);
}

bool ring_reader_is_abandoned(const struct ring_reader *reader)
{
	// Shared, because the writer's lock is exclusive and we only ask.
	return flock(reader->memory.fd, LOCK_SH | LOCK_NB) == 0;
}

void ring_reader_refresh(struct ring_reader *reader)
{
	reader->head = __atomic_load_n(&shared(reader)->head, __ATOMIC_ACQUIRE);
}

static inline void copy_out(const struct ring_reader *reader, uint32_t position, void *out,
			    uint32_t size)
{
	uint32_t offset = position & (reader->size - 1), first = reader->size - offset;
	if (UNLIKELY(first < size)) {
		memcpy(out, reader->data + offset, first);
		memcpy((uint8_t *)out + first, reader->data, size - first);
	} else {
		memcpy(out, reader->data + offset, size);
	}
	// The compiler must use the copy from here on, and not load the original again.
	__asm__ volatile("" ::: "memory");
}

/** Through the mapping, each hole would become a page of memory at the daemon's expense. */
static bool read_out(const struct ring_reader *reader, uint32_t position, void *out, uint32_t size)
{
	off_t start = reader->data - (const uint8_t *)reader->memory.start;
	uint32_t offset = position & (reader->size - 1), first = MIN(size, reader->size - offset);
	return pread(reader->memory.fd, out, first, start + offset) == (ssize_t)first &&
	       (first == size || pread(reader->memory.fd, (uint8_t *)out + first, size - first,
				       start) == (ssize_t)(size - first));
}

enum ring_status ring_reader_peek(const struct ring_reader *reader, struct ring_record *out)
{
	const uint32_t header_size = sizeof(out->header);
	uint32_t unread = ring_reader_unread(reader);
	if (!unread)
		return RING_EMPTY;
	if (unread < header_size || unread > reader->size)
		return RING_MALFORMED;

	copy_out(reader, reader->tail, &out->header, header_size);
	uint32_t size = out->header.size;
	if (size < header_size || size > GHARIAL_RECORD_MAX_SIZE ||
	    gharial_record_span(size) > unread)
		return RING_MALFORMED;
	out->payload_size = size - header_size;
	uint32_t position = reader->tail + header_size;
	if (size <= MAX_MAPPED_COPY || !read_out(reader, position, out->payload, out->payload_size))
		copy_out(reader, position, out->payload, out->payload_size);
	return RING_HAS_RECORD;
}

void ring_reader_consume(struct ring_reader *reader, const struct ring_record *record)
{
	uint32_t before = reader->tail;
	reader->tail += gharial_record_span(record->header.size);
	if (reader->tail == reader->head || reader->tail / RELEASE_STEP != before / RELEASE_STEP)
		__atomic_store_n(&shared(reader)->tail, reader->tail, __ATOMIC_RELEASE);
}

uint64_t ring_reader_take_drops(struct ring_reader *reader, enum gharial_drop_reason reason)
{
	const struct gharial_count *count = &shared(reader)->dropped[reason];
	uint64_t high = __atomic_load_n(&count->high, __ATOMIC_ACQUIRE);
	uint64_t total = high << 32 | __atomic_load_n(&count->low, __ATOMIC_RELAXED);
	uint64_t taken = reader->drops_taken[reason];
	if (total <= taken)
		return 0;
	reader->drops_taken[reason] = total;
	return total - taken;
}
