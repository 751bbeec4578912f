/*
 * Brings the images of a capture that the cache lacks from the board, one at a time while the
 * capture goes on. An image that cannot be had is only a warning.
 */
#pragma once

#include "gui-bridge/client/observer.h"
#include "gui-bridge/store/capture.h"
#include "protocol/link/link.h"

/** Set the first three, and leave the rest zero. */
struct fetcher {
	struct link *link;
	const struct store *store;
	struct observer *observer;

	size_t next_index; // in the store, of the first image that is not dealt with
	bool busy;	   // that image is on its way
	bool disabled;
	struct cache_entry *entry; // NULL if the rest of it is to be discarded
	uint64_t fetched_size;	   // of all images
};

void fetcher_deinit(struct fetcher *fetcher);

/** Asks for the next missing image, unless one is on its way. If it is not busy then, none is left.
 */
void fetcher_step(struct fetcher *fetcher);

struct error *fetcher_take_chunk(struct fetcher *fetcher, const struct frame *frame);
struct error *fetcher_take_done(struct fetcher *fetcher, const struct frame *frame);
