#include "gui-bridge/symbols/image_symbols.h"

#include "gui-bridge/symbols/cache.h"
#include "gui-bridge/symbols/demangle.h"
#include "gui-bridge/symbols/dwarf/debug_info.h"
#include "gui-bridge/symbols/image_search.h"
#include "protocol/base/file.h"
#include "protocol/base/map.h"
#include "protocol/elf/elf_symbols.h"
#include "protocol/elf/function_bounds.h"
#include "protocol/elf/kallsyms.h"
#include "protocol/elf/sampled_symbols.h"

struct image_symbols {
	struct image_record record; // its bytes are in `strings`, with terminators
	struct given_files *given;
	struct warnings *warnings;
	struct arena strings;
	const char *damage; // the first thing found wrong with its files, or NULL

	bool searched;
	struct image_files files;
	const char *kallsyms_path;

	struct symbol_table symbols;
	struct symbol_table stored; // not yet merged into `symbols`
	bool has_file_symbols;
	bool has_only_exports;
	struct map demangled; // by the address of the mangled name

	bool bounds_tried;
	struct symbol_table bounds; // of its functions, with or without symbols

	bool debug_tried;
	struct debug_info *debug;
	const char *debug_path;
};

struct error *image_symbols_create(const struct image_record *record, struct given_files *given,
				   struct warnings *warnings, struct image_symbols **out)
{
	AUTO_DESTROY(image_symbols) struct image_symbols *image = calloc(1, sizeof(*image));
	if (!image)
		return error_no_memory();
	image->given = given;
	image->warnings = warnings;
	TRY(image_symbols_restate(image, record));
	*out = TAKE(image);
	return NULL;
}

void image_symbols_destroy(struct image_symbols *image)
{
	if (!image)
		return;
	debug_info_destroy(image->debug);
	map_deinit(&image->demangled);
	symbol_table_deinit(&image->bounds);
	symbol_table_deinit(&image->stored);
	symbol_table_deinit(&image->symbols);
	image_files_deinit(&image->files);
	arena_deinit(&image->strings);
	free(image);
}

/** Points @p bytes at a lasting copy: @p former, if that is equal, since each epoch repeats it. */
static bool keep_bytes(struct arena *strings, struct bytes former, struct bytes *bytes)
{
	bytes->data = former.data && bytes_equal(former, *bytes)
			      ? former.data
			      : (const uint8_t *)arena_copy(strings, *bytes);
	return bytes->data != NULL;
}

struct error *image_symbols_restate(struct image_symbols *image, const struct image_record *record)
{
	if (image->searched)
		return NULL;
	struct image_record copy = *record;
	if (!keep_bytes(&image->strings, image->record.path, &copy.path) ||
	    !keep_bytes(&image->strings, image->record.identity, &copy.identity) ||
	    !keep_bytes(&image->strings, image->record.problem, &copy.problem))
		return error_no_memory();
	image->record = copy;
	return NULL;
}

struct error *image_symbols_add_stored(struct image_symbols *image,
				       const struct symbol_record *record)
{
	if (!record->name.size)
		return symbol_table_add_bounds(&image->bounds, record->address, record->size);
	struct symbol symbol = { .address = record->address, .size = record->size };
	return symbol_table_add(&image->stored, symbol, record->name);
}

/** Consumes @p error, if any, and makes an image's first a warning. Hands back a lack of memory. */
static struct error *note_damage(struct image_symbols *image, const char *part, const char *path,
				 struct error *error)
{
	if (!error || error->code == ERROR_NO_MEMORY)
		return error;
	if (image->damage) {
		error_destroy(error);
		return NULL;
	}
	error = error_wrap(error, "cannot read the %s of %s", part, path);
	image->damage = arena_copy(&image->strings, bytes_from_string(error->message));
	return warnings_add(image->warnings, error);
}

static struct error *read_kernel_symbols(struct image_symbols *image)
{
	AUTO(path_list_deinit) struct path_list cached = { 0 };
	TRY(cache_find(&image->record, &cached));
	vector_for_each(path, &cached.paths) {
		struct stat status;
		AUTO_CLOSE int fd = file_open_regular(*path, &status);
		if (fd >= 0)
			TRY(note_damage(image, "symbols", *path,
					kallsyms_read(fd, &image->symbols)));
		if (image->symbols.finished_count) {
			image->kallsyms_path =
				arena_copy(&image->strings, bytes_from_string(*path));
			break;
		}
	}
	return NULL;
}

static struct error *read_symbols_from(struct image_symbols *image, struct image_file *names)
{
	struct image_file *code = image->files.code;
	struct error *error = image_file_reopen(code);
	if (!error && names != code)
		error = image_file_reopen(names);
	if (!error)
		error = elf_symbols_read(&names->elf, &code->elf, &image->symbols);
	image_file_close(names);
	image_file_close(code);
	return note_damage(image, "symbols", names->path, error);
}

static struct error *read_elf_symbols(struct image_symbols *image)
{
	TRY(image_search(&image->record, image->given, image->warnings, &image->files));
	if (!image->files.code)
		return NULL;
	vector_for_each(file, &image->files.list) {
		// A damaged file is tried too, so that the user hears why it is of no help.
		if (elf_symbols_are_full(&(*file)->elf) || (*file)->elf.sections_damaged)
			TRY(read_symbols_from(image, *file));
		if (image->symbols.finished_count)
			return NULL;
	}
	image->has_only_exports = true;
	return read_symbols_from(image, image->files.code);
}

/** The stored symbols fill the gaps: the board may have had a fuller table than this machine. */
static struct error *merge_stored(struct image_symbols *image)
{
	AUTO(symbol_table_deinit) struct symbol_table stored = image->stored;
	image->stored = (struct symbol_table){ 0 };
	vector_for_each(symbol, &stored.symbols) {
		const struct symbol *known = symbol_table_find(&image->symbols, symbol->address);
		if (!known || (known->unsized && image->has_only_exports))
			TRY(symbol_table_add(&image->symbols, *symbol,
					     bytes_from_string(symbol->name)));
	}
	if (image->symbols.symbols.count > image->symbols.finished_count)
		symbol_table_finish(&image->symbols);
	return NULL;
}

static struct error *load_symbols(struct image_symbols *image)
{
	if (!image->searched) {
		image->searched = true;
		if (image->record.kind == IMAGE_ELF)
			TRY(read_elf_symbols(image));
		else if (image->record.kind == IMAGE_KERNEL)
			TRY(read_kernel_symbols(image));
		image->has_file_symbols = image->symbols.finished_count > 0;
	}
	return image->stored.symbols.count ? merge_stored(image) : NULL;
}

static struct error *load_debug_info(struct image_symbols *image)
{
	TRY(load_symbols(image));
	if (image->debug_tried || !image->files.code)
		return NULL;
	image->debug_tried = true;
	vector_for_each(item, &image->files.list) {
		struct image_file *file = *item;
		if (!debug_info_is_in(&file->elf))
			continue;
		struct error *error = image_file_reopen(file);
		if (!error)
			error = debug_info_create(&file->elf, &image->debug);
		image_file_close(file);
		TRY(note_damage(image, "debug information", file->path, error));
		if (image->debug) {
			image->debug_path = file->path;
			break;
		}
	}
	return NULL;
}

/** They join any that the capture has stored. The symbols must have been loaded. */
static const struct symbol_table *load_bounds(struct image_symbols *image)
{
	struct image_file *code = image->files.code;
	if (code && !image->bounds_tried) {
		AUTO_DESTROY(error) struct error *changed = image_file_reopen(code);
		if (!changed)
			function_bounds_read(&code->elf, &image->bounds);
		image_file_close(code);
	}
	image->bounds_tried = true;
	if (image->bounds.symbols.count > image->bounds.finished_count)
		symbol_table_finish(&image->bounds);
	return &image->bounds;
}

struct error *image_symbols_put_sampled(struct image_symbols *image, const uint64_t *addresses,
					size_t count, struct batch *batch)
{
	TRY(load_symbols(image));
	return sampled_symbols_add_from(batch, image->record.id, &image->symbols,
					load_bounds(image), addresses, count);
}

/** NULL without memory. */
static const char *demangled_name(struct image_symbols *image, const char *mangled)
{
	const char *name = map_get_pointer(&image->demangled, (uintptr_t)mangled);
	if (name)
		return name;
	AUTO(buffer_deinit) struct buffer text = { 0 };
	name = demangle_put(&text, mangled) ? arena_copy(&image->strings, buffer_bytes(&text))
					    : mangled;
	return name && map_put(&image->demangled, (uintptr_t)mangled, (uintptr_t)name) ? name
										       : NULL;
}

struct error *image_symbols_find_function(struct image_symbols *image, uint64_t address,
					  struct function_symbol *out)
{
	*out = (struct function_symbol){ .start = address };
	TRY(load_symbols(image));
	const struct symbol *symbol = symbol_table_find(&image->symbols, address);
	if (!symbol) {
		symbol = symbol_table_find(load_bounds(image), address);
		if (symbol)
			*out = (struct function_symbol){ .start = symbol->address,
							 .size = symbol->size };
		return NULL;
	}
	*out = (struct function_symbol){ demangled_name(image, symbol->name), symbol->address,
					 symbol->size, symbol->name };
	return out->name ? NULL : error_no_memory();
}

struct error *image_symbols_find_frames(struct image_symbols *image, uint64_t address,
					struct source_frames *out)
{
	source_frames_reset(out);
	TRY(load_debug_info(image));
	uint64_t elf_vaddr;
	if (image->debug && elf_file_offset_to_vaddr(&image->files.code->elf, address, &elf_vaddr))
		TRY(note_damage(image, "debug information", image->debug_path,
				debug_info_find(image->debug, elf_vaddr, out)));
	struct function_symbol function;
	TRY(image_symbols_find_function(image, address, &function));
	out->items[out->count - 1].function = function.name;
	return NULL;
}

static void explain_missing_file(const struct image_symbols *image, struct image_status *out)
{
	out->remedy = "give the file that ran with --image";
	if (image->files.refused)
		out->reason = "the file of that name here is another build";
	else if (image->files.list.count)
		out->reason = "only its debug file was found, which does not place the code";
	else if (image->record.problem.size)
		out->reason = (const char *)image->record.problem.data;
	else
		out->reason = "its file is not on this machine";

	if (image->record.kind == IMAGE_KERNEL) {
		out->remedy = NULL;
	} else if (identity_of_record(&image->record).kind == IDENTITY_NONE) {
		out->remedy = "record again, with gatord running as root";
		if (image->record.problem.size == 0)
			out->reason = "the board could not identify its file";
	}
}

static void explain(const struct image_symbols *image, struct image_status *out)
{
	if (image->damage) {
		out->reason = image->damage;
		out->remedy = "give an intact copy with --image";
	} else if (image->record.kind == IMAGE_UNKNOWN && image->record.process) {
		out->reason = "the coprocessor ran outside any firmware that its feeder named";
		out->remedy =
			"give the feeder the firmware's ELF file, and the bias of its address";
	} else if (image->record.kind == IMAGE_UNKNOWN) {
		out->reason = "it is outside every known mapping";
	} else if (image->record.kind != IMAGE_ELF && image->record.kind != IMAGE_KERNEL) {
		out->reason = "it is code without a file";
	} else if (image->record.kind == IMAGE_KERNEL && out->detail != DETAIL_ADDRESSES) {
		out->reason = "the kernel's list of symbols has no lines";
	} else if (!out->file) {
		explain_missing_file(image, out);
	} else if (image->has_only_exports) {
		out->reason = "it is stripped";
		out->remedy = "install its debug package, or give an unstripped copy with --image";
	} else {
		out->reason = "it has no debug information";
		out->remedy = "build it with -g, or give its debug file with --image";
	}
}

struct error *image_symbols_status(struct image_symbols *image, struct image_status *out)
{
	TRY(load_debug_info(image));
	*out = (struct image_status){
		.file = image->files.code ? image->files.code->path : image->kallsyms_path,
		.debug_file = image->debug_path,
	};
	if (image->debug)
		out->detail = DETAIL_LINES;
	else if (image->has_file_symbols)
		out->detail = DETAIL_SYMBOLS;
	else if (image->symbols.finished_count)
		out->detail = DETAIL_STORED_SYMBOLS;
	if (out->detail != DETAIL_LINES)
		explain(image, out);
	return NULL;
}
