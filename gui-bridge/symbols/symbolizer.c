#include "gui-bridge/symbols/symbolizer.h"

#include "protocol/base/map.h"

struct symbolizer {
	struct given_files given;
	struct warnings warnings;
	struct map images;	       // by id
	struct image_symbols *unknown; // answers for every id that was never added
};

struct error *symbolizer_create(const string_list *image_paths, struct symbolizer **out)
{
	AUTO_DESTROY(symbolizer) struct symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));
	if (!symbolizer)
		return error_no_memory();
	TRY(given_files_add_roots(&symbolizer->given, image_paths));
	TRY(image_symbols_create(&(struct image_record){ .kind = IMAGE_UNKNOWN },
				 &symbolizer->given, &symbolizer->warnings, &symbolizer->unknown));
	*out = TAKE(symbolizer);
	return NULL;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	map_for_each(entry, &symbolizer->images)
		image_symbols_destroy(map_entry_pointer(entry));
	map_deinit(&symbolizer->images);
	image_symbols_destroy(symbolizer->unknown);
	warnings_deinit(&symbolizer->warnings);
	given_files_deinit(&symbolizer->given);
	free(symbolizer);
}

struct error *symbolizer_add_image(struct symbolizer *symbolizer, const struct image_record *image)
{
	struct image_symbols *symbols = map_get_pointer(&symbolizer->images, image->id);
	if (symbols)
		return image_symbols_restate(symbols, image);
	TRY(image_symbols_create(image, &symbolizer->given, &symbolizer->warnings, &symbols));
	if (map_put_pointer(&symbolizer->images, image->id, symbols))
		return NULL;
	image_symbols_destroy(symbols);
	return error_no_memory();
}

struct error *symbolizer_add_symbol(struct symbolizer *symbolizer,
				    const struct symbol_record *symbol)
{
	struct image_symbols *image = map_get_pointer(&symbolizer->images, symbol->image);
	return image ? image_symbols_add_stored(image, symbol) : NULL;
}

static struct image_symbols *image_by_id(const struct symbolizer *symbolizer, uint64_t id)
{
	struct image_symbols *image = map_get_pointer(&symbolizer->images, id);
	return image ? image : symbolizer->unknown;
}

struct error *symbolizer_find_function(struct symbolizer *symbolizer, uint64_t image_id,
				       uint64_t address, struct function_symbol *out)
{
	return image_symbols_find_function(image_by_id(symbolizer, image_id), address, out);
}

struct error *symbolizer_find_frames(struct symbolizer *symbolizer, uint64_t image_id,
				     uint64_t address, struct source_frames *out)
{
	return image_symbols_find_frames(image_by_id(symbolizer, image_id), address, out);
}

struct error *symbolizer_image_status(struct symbolizer *symbolizer, uint64_t image_id,
				      struct image_status *out)
{
	return image_symbols_status(image_by_id(symbolizer, image_id), out);
}

const char *symbolizer_next_warning(struct symbolizer *symbolizer)
{
	return warnings_take(&symbolizer->warnings);
}

struct error *symbolizer_put_sampled(struct symbolizer *symbolizer, uint64_t image_id,
				     const uint64_t *addresses, size_t count, struct batch *batch)
{
	return image_symbols_put_sampled(image_by_id(symbolizer, image_id), addresses, count,
					 batch);
}
