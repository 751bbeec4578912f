#include "gui-bridge/query/addendum.h"

#include "gui-bridge/query/resolver.h"

static struct error *put_image(struct symbolizer *symbolizer, const struct store_image *image,
			       struct frame_codec *codec, struct buffer *out)
{
	AUTO(vector_deinit) VECTOR(uint64_t) addresses = { 0 };
	map_for_each(entry, &image->locations) {
		if (!vector_append(&addresses, entry->key))
			return error_no_memory();
	}
	if (!addresses.count)
		return NULL;
	AUTO(batch_deinit) struct batch batch = { 0 };
	TRY(symbolizer_put_sampled(symbolizer, image->record.id, addresses.items, addresses.count,
				   &batch));
	return batch.size ? batch_pack(&batch, codec, FRAME_ADDENDUM, 0, out) : NULL;
}

struct error *addendum_build(const struct store *store, const string_list *image_paths,
			     struct buffer *out)
{
	AUTO_DESTROY(resolver) struct resolver *resolver = NULL;
	AUTO(frame_codec_deinit) struct frame_codec codec = { 0 };
	TRY(resolver_create(store, image_paths, &resolver));
	vector_for_each(image, &store->images)
		TRY(put_image(resolver_symbolizer(resolver), image, &codec, out));
	return NULL;
}
