/*
 * Entries in order of time, packed into a few bytes each, with an index to find a time. Each entry
 * lasts until the next. All zeros is a timeline with one open entry, which is all zeros too.
 */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/base/reader.h"
#include "protocol/base/vector.h"

struct timeline_entry {
	uint64_t time_ns;
	uint32_t what;	 // small numbers take the least room
	uint32_t thread; // an index plus one, or 0
	uint32_t sample; // likewise
};

struct timeline_mark {
	uint64_t time_ns; // of the entry at the offset
	size_t offset;
};

struct timeline {
	struct buffer packed;
	VECTOR(struct timeline_mark) marks;
	uint64_t count, packed_ns;  // of the packed entries, and the time of the last
	struct timeline_entry open; // the latest, which may still be changed
};

void timeline_deinit(struct timeline *timeline);

/** Packs the open entry, and opens one that is no earlier. False without memory. */
bool timeline_add(struct timeline *timeline, struct timeline_entry entry) MUST_USE;

/** Valid until the timeline changes. */
struct timeline_cursor {
	const struct timeline *timeline;
	struct reader reader;
	struct timeline_entry entry;
	struct timeline_entry next; // after the open entry, one at UINT64_MAX
	bool next_is_open, is_done;
};

/** At the entry that holds at @p time_ns. */
struct timeline_cursor timeline_seek(const struct timeline *timeline, uint64_t time_ns);

/** False at the open entry. */
bool timeline_step(struct timeline_cursor *cursor);
