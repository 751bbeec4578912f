/*
 * Part of streamline_annotate.c: tells a ring the definitions that were made before it. They take
 * at most half of the ring, and the rest follow as the capture makes room.
 */
#ifndef GHARIAL_REPLAY_H
#define GHARIAL_REPLAY_H

#include "gharial_firmware.h"
#include "gharial_parcel.h"

/** False if it must be tried again. The time is taken by the caller, before reading the store. */
static OUT_OF_LINE bool replay_firmware(struct outlet *outlet, const struct store_view *view,
					struct gharial_record header)
{
	struct {
		struct firmware firmware;
		char path[FIRMWARE_PATH_SIZE];
	} kept;
	memset(&kept, 0, sizeof(kept));
	if (!store_copy_out(view, &kept, sizeof(kept)) || !parcel_is_welcome(outlet, 0))
		return false;
	struct gharial_aux_image *image = &kept.firmware.image;
	int fd = firmware_reopen(&kept.firmware, kept.path);
	if (fd >= 0) {
		image->parcel = parcel_send(outlet, fd, 0);
		close(fd);
		if (!image->parcel)
			return false;
	}
	struct entry entry =
		entry_of(header.kind, image, sizeof(*image), kept.path, text_size_in(kept.path));
	entry.header.flags = header.flags;
	entry.header.time = header.time;
	return ring_write(&outlet->ring, &entry);
}

/**
 * False if it must be tried again. What is redefined meanwhile is skipped, since whoever does that
 * sends it, and with a later time than this takes.
 */
static inline bool replay_slot(struct outlet *outlet, const struct store *store,
			       const struct store_slot *slot)
{
	struct ring *ring = &outlet->ring;
	struct gharial_record header;
	struct store_view view;
	outlet_stamp(outlet, &header);
	if (!store_view(store, slot, &view))
		return true;
	header.kind = (uint16_t)slot->key.kind;
	header.size = (uint32_t)sizeof(header) + view.size;
	uint32_t span = gharial_record_span(header.size);
	if (span > ring->size / 4) {
		outlet_count_drop(outlet, GHARIAL_DROP_TOO_LARGE);
		return true;
	}
	if (!ring_has_room(ring, ring->size / 2 + span))
		return false;
	if (header.kind == GHARIAL_RECORD_AUX_IMAGE) {
		bool sent = replay_firmware(outlet, &view, header);
		if (!sent)
			outlet->replay_ns = clock_now() + OUTLET_RETRY_NS;
		return sent;
	}

	uint32_t position = ring_copy(ring, ring->head, &header, sizeof(header));
	for (uint32_t done = 0; done < view.size; done += 4) {
		uint32_t word = store_word(&view, done);
		position = ring_copy(ring, position, &word, sizeof(word));
	}
	if (store_is_intact(&view))
		ring_publish(ring, span);
	return true;
}

/** Goes on from the slot at @p cursor, which ends as REPLAY_DONE. */
static inline void replay_store(struct outlet *outlet, const struct store *store, uint32_t *cursor)
{
	if (*cursor == REPLAY_DONE)
		return;
	for (; *cursor < store_slot_count(store); ++*cursor) {
		if (!replay_slot(outlet, store, &store->slots[*cursor]))
			return;
	}
	if (store->index && __atomic_load_n(&store->index->overflowed, __ATOMIC_RELAXED))
		outlet_count_drop(outlet, GHARIAL_DROP_TOO_LARGE);
	*cursor = REPLAY_DONE;
}

static inline bool replay_is_due(struct outlet *outlet, uint64_t now_ns)
{
	return outlet->introduced && !outlet_has_replayed(outlet) && now_ns >= outlet->replay_ns &&
	       ring_has_room(&outlet->ring, outlet->ring.size / 4 * 3);
}

#endif
