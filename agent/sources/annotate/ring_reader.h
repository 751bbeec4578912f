/*
 * The reading end of a program's ring. annotate/gharial_abi.h has its layout and argues the memory
 * ordering. The program can change any byte at any time, so each is copied before it is checked,
 * and nothing that we store there is read back.
 */
#pragma once

#include "agent/sources/annotate/shared_memory.h"
#include "annotate/gharial_abi.h"
#include "protocol/base/macros.h"

struct ring_reader {
	struct shared_memory memory;
	const uint8_t *data;
	uint32_t size;
	uint32_t head; // as of ring_reader_refresh()
	uint32_t tail;
	uint64_t drops_taken[GHARIAL_DROP_REASONS];
};

/** A private copy of a record. */
struct ring_record {
	struct gharial_record header;
	uint32_t payload_size;
	uint8_t payload[GHARIAL_RECORD_MAX_SIZE - sizeof(struct gharial_record)];
};

enum ring_status {
	RING_HAS_RECORD,
	RING_EMPTY,
	RING_MALFORMED,
};

/** The descriptor is borrowed. False if it or the offer is no good. */
bool ring_reader_init(struct ring_reader *reader, int fd, const struct gharial_offer *offer)
	MUST_USE;
void ring_reader_deinit(struct ring_reader *reader);

/** Tells the writer to let go of the ring. What it holds can still be read. */
void ring_reader_close(struct ring_reader *reader);

/** Says what the writer may use from now on: GHARIAL_COUNTER_TIME or 0. */
void ring_reader_set_features(struct ring_reader *reader, uint32_t features);

/** Whether the writer has unmapped the ring, so that the next refresh sees all there will be. */
bool ring_reader_is_abandoned(const struct ring_reader *reader);

/** Takes note of what has been written. Reading stops there, however fast more comes. */
void ring_reader_refresh(struct ring_reader *reader);

static inline uint32_t ring_reader_unread(const struct ring_reader *reader)
{
	return reader->head - reader->tail;
}

/** Copies the next record, which stays the next until it is consumed. */
enum ring_status ring_reader_peek(const struct ring_reader *reader, struct ring_record *out);
void ring_reader_consume(struct ring_reader *reader, const struct ring_record *record);

/** How many more records the writer has dropped since the last call. */
uint64_t ring_reader_take_drops(struct ring_reader *reader, enum gharial_drop_reason reason);
