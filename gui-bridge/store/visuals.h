/*
 * Inside the store: the images that programs show. They stay compressed, so that they take about as
 * much memory as they take of the capture.
 */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/base/intern.h"
#include "protocol/base/map.h"
#include "protocol/format/records.h"

struct store;

struct store_visual {
	uint32_t size; // of the whole, if `has_size`
	uint32_t received;
	uint32_t first_piece, last_piece; // indexes plus one
	uint8_t head[16];		  // as much of its start as was received
	bool has_size;
	bool is_whole;
};

struct store_visual_piece {
	uint32_t packed; // in `packed`
	uint32_t size;
	uint32_t next; // its index plus one, or 0
};

struct store_visuals {
	VECTOR(struct store_visual) list;
	VECTOR(struct store_visual_piece) pieces; // a summary has none
	struct intern packed;
	size_t incomplete;

	struct map awaited; // the ids that can take another piece, to indexes plus one
	struct ZSTD_CCtx_s *packer;
	struct buffer scratch;
};

void store_visuals_deinit(struct store_visuals *visuals);

/** Begins the image of an annotation, and gives its index. */
struct error *store_announce_visual(struct store *store, uint64_t id, uint32_t *index);

/**
 * Adds a piece, and gives the bytes of memory that this took. One that does not follow on from the
 * last leaves its image incomplete, and one whose annotation was lost is skipped.
 */
struct error *store_add_visual_piece(struct store *store, const struct visual_record *record,
				     size_t *kept);

/** Call once, when no more can come: counts the incomplete ones as lost annotations. */
void store_end_visuals(struct store *store);

/** Replaces @p out with what was received of an image. Not for a summary. */
struct error *store_read_visual(const struct store *store, const struct store_visual *visual,
				struct buffer *out);
