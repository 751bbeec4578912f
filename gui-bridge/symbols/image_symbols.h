/* What the symbolizer knows of one image. symbolizer.h has the contracts of these calls. */
#pragma once

#include "gui-bridge/symbols/given_files.h"
#include "gui-bridge/symbols/source_frames.h"
#include "protocol/elf/symbol_table.h"
#include "protocol/format/batch.h"

/** The symbol that covers an address. With its image, `start` tells it from any namesake. */
struct function_symbol {
	const char *name; // demangled; NULL if no symbol covers the address
	uint64_t start;	  // of the image's kind of address; without bounds, the address itself
	uint64_t size;
	const char *mangled; // the name as the file has it
};

/** The best that is known of an image. */
enum image_detail {
	DETAIL_ADDRESSES,
	DETAIL_STORED_SYMBOLS, // only those in the capture
	DETAIL_SYMBOLS,
	DETAIL_LINES,
};

struct image_status {
	enum image_detail detail;
	const char *file;	// where its code was found, or NULL
	const char *debug_file; // where its lines were found, or NULL
	const char *reason;	// why there is no more detail; NULL with DETAIL_LINES
	const char *remedy;	// or NULL
};

struct image_symbols;

/** Copies the record, and borrows the rest. Nothing is opened yet. */
struct error *image_symbols_create(const struct image_record *record, struct given_files *given,
				   struct warnings *warnings, struct image_symbols **out);
void image_symbols_destroy(struct image_symbols *image);
DEFINE_AUTO_DESTROY(image_symbols)

/** Takes a later record of the same image, unless its files have been looked for. */
struct error *image_symbols_restate(struct image_symbols *image, const struct image_record *record);

struct error *image_symbols_add_stored(struct image_symbols *image,
				       const struct symbol_record *record);

struct error *image_symbols_put_sampled(struct image_symbols *image, const uint64_t *addresses,
					size_t count, struct batch *batch);

struct error *image_symbols_find_function(struct image_symbols *image, uint64_t address,
					  struct function_symbol *out);
struct error *image_symbols_find_frames(struct image_symbols *image, uint64_t address,
					struct source_frames *out);
struct error *image_symbols_status(struct image_symbols *image, struct image_status *out);
