#include "gui-bridge/store/visuals.h"

#include <zstd.h>

#include "gui-bridge/store/rows.h"

#define PACKING_LEVEL 1

void store_visuals_deinit(struct store_visuals *visuals)
{
	vector_deinit(&visuals->list);
	vector_deinit(&visuals->pieces);
	intern_deinit(&visuals->packed);
	map_deinit(&visuals->awaited);
	ZSTD_freeCCtx(visuals->packer);
	buffer_deinit(&visuals->scratch);
}

struct error *store_announce_visual(struct store *store, uint64_t id, uint32_t *index)
{
	struct store_visuals *visuals = &store->visuals;
	map_remove(&visuals->awaited, id);
	*index = (uint32_t)visuals->list.count;
	if (!row_for_key(&visuals->list, &visuals->awaited, id))
		return error_no_memory();
	visuals->incomplete++;
	return NULL;
}

/** The number of @p data in `packed`, or INTERN_NONE without memory. */
static uint32_t pack(struct store_visuals *visuals, struct bytes data)
{
	size_t bound = ZSTD_compressBound(data.size);
	uint8_t *room = buffer_reserve(&visuals->scratch, bound);
	if (!visuals->packer)
		visuals->packer = ZSTD_createCCtx();
	if (!room || !visuals->packer)
		return INTERN_NONE;
	size_t size = ZSTD_compressCCtx(visuals->packer, room, bound, data.data, data.size,
					PACKING_LEVEL);
	return ZSTD_isError(size) ? INTERN_NONE
				  : intern_add(&visuals->packed, bytes_make(room, size));
}

static bool keep_piece(struct store_visuals *visuals, struct store_visual *visual,
		       struct bytes data)
{
	struct store_visual_piece piece = { pack(visuals, data), (uint32_t)data.size, 0 };
	if (piece.packed == INTERN_NONE || visuals->pieces.count == UINT32_MAX ||
	    !vector_append(&visuals->pieces, piece))
		return false;
	uint32_t number = (uint32_t)visuals->pieces.count;
	if (visual->last_piece)
		visuals->pieces.items[visual->last_piece - 1].next = number;
	else
		visual->first_piece = number;
	visual->last_piece = number;
	return true;
}

static bool follows_on(const struct store_visual *visual, const struct visual_record *record)
{
	return visual->has_size && record->size == visual->size &&
	       record->offset == visual->received &&
	       record->data.size <= visual->size - visual->received;
}

struct error *store_add_visual_piece(struct store *store, const struct visual_record *record,
				     size_t *kept)
{
	struct store_visuals *visuals = &store->visuals;
	uint64_t number = map_get(&visuals->awaited, record->id);
	*kept = 0;
	if (!number)
		return NULL;
	struct store_visual *visual = &visuals->list.items[number - 1];
	if (!visual->has_size && record->size <= VISUAL_MAX_SIZE) {
		visual->size = (uint32_t)record->size;
		visual->has_size = true;
	}
	if (!follows_on(visual, record)) {
		map_remove(&visuals->awaited, record->id);
		return NULL;
	}

	size_t before = visuals->packed.keys.size;
	if (store->mode == STORE_EVERYTHING && record->data.size &&
	    !keep_piece(visuals, visual, record->data))
		return error_no_memory();
	*kept = visuals->packed.keys.size - before;
	for (size_t i = 0; i < record->data.size && visual->received + i < sizeof(visual->head);
	     i++)
		visual->head[visual->received + i] = record->data.data[i];
	visual->received += (uint32_t)record->data.size;
	if (visual->received == visual->size) {
		visual->is_whole = true;
		visuals->incomplete--;
		map_remove(&visuals->awaited, record->id);
	}
	return NULL;
}

void store_end_visuals(struct store *store)
{
	store->totals.lost_annotations.count += store->visuals.incomplete;
}

struct error *store_read_visual(const struct store *store, const struct store_visual *visual,
				struct buffer *out)
{
	const struct store_visuals *visuals = &store->visuals;
	out->size = 0;
	for (uint32_t next = visual->first_piece; next;) {
		const struct store_visual_piece *piece = &visuals->pieces.items[next - 1];
		struct bytes packed = intern_bytes(&visuals->packed, piece->packed);
		uint8_t *room = buffer_reserve(out, piece->size);
		if (!room ||
		    ZSTD_decompress(room, piece->size, packed.data, packed.size) != piece->size)
			return error_no_memory();
		out->size += piece->size;
		next = piece->next;
	}
	return NULL;
}
