/* Reads a capture file into a store, finding its way past whatever is not a whole frame. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "gui-bridge/store/ingest.h"

#define READ_SIZE (64 * KIB)
/* A file is given up on if this much of it has no frame. */
#define SEARCH_LIMIT (2 * FRAME_MAX_PAYLOAD)

struct scanner {
	int fd;
	bool at_end;
	struct buffer window;
	size_t position; // in the window
	uint64_t offset; // of the same byte in the file
	char magic[8];	 // how the file begins

	bool found_frame;
	bool skipping; // since the last frame
	uint64_t skipped_from;
	uint64_t bad_payload_bytes;
};

static void scanner_deinit(struct scanner *scanner)
{
	fd_close(&scanner->fd);
	buffer_deinit(&scanner->window);
}

static struct bytes scanner_rest(const struct scanner *scanner)
{
	return bytes_make(scanner->window.data + scanner->position,
			  scanner->window.size - scanner->position);
}

static void scanner_advance(struct scanner *scanner, size_t size)
{
	scanner->position += size;
	scanner->offset += size;
}

static struct error *scanner_fill(struct scanner *scanner)
{
	struct buffer *window = &scanner->window;
	if (scanner->position)
		buffer_consume(window, scanner->position);
	scanner->position = 0;
	uint8_t *room = buffer_reserve(window, READ_SIZE);
	if (!room)
		return error_no_memory();
	ssize_t size = TEMP_FAILURE_RETRY(read(scanner->fd, room, READ_SIZE));
	if (size < 0)
		return error_from_errno(errno, "the read failed");
	window->size += (size_t)size;
	scanner->at_end = size == 0;
	if (!scanner->offset)
		memcpy(scanner->magic, window->data, MIN(window->size, sizeof(scanner->magic)));
	return NULL;
}

/**
 * Moves to the next place where a frame could start. That may be inside a frame with a bad payload:
 * one that was cut short claims the bytes of those that follow it.
 */
static void scanner_skip(struct scanner *scanner, size_t bad_frame_size)
{
	if (!scanner->skipping)
		scanner->skipped_from = scanner->offset;
	scanner->skipping = true;

	// Unless such frames overlap so much that checking them all would take quadratic time.
	scanner->bad_payload_bytes += bad_frame_size;
	if (bad_frame_size && scanner->bad_payload_bytes > 2 * scanner->offset + SEARCH_LIMIT) {
		scanner_advance(scanner, bad_frame_size);
		return;
	}
	struct bytes rest = scanner_rest(scanner);
	size_t size = 1;
	while (size < rest.size && rest.data[size] != (uint8_t)FRAME_SYNC[0])
		size++;
	scanner_advance(scanner, size);
}

/** Finds the next whole frame. At the end of the file, `whole` is left empty. */
static struct error *scanner_next(struct scanner *scanner, struct frame *frame)
{
	while (scanner->found_frame || scanner->offset < SEARCH_LIMIT) {
		struct bytes rest = scanner_rest(scanner);
		enum frame_status status = frame_parse(rest, frame);
		if (status == FRAME_WHOLE) {
			scanner->found_frame = true;
			scanner_advance(scanner, frame->whole.size);
			return NULL;
		}
		if (status == FRAME_INCOMPLETE && !scanner->at_end)
			TRY(scanner_fill(scanner));
		else if (rest.size)
			scanner_skip(scanner, status == FRAME_BAD_PAYLOAD ? frame->whole.size : 0);
		else
			break;
	}
	*frame = (struct frame){ 0 };
	return NULL;
}

static void note_skipped_bytes(struct store *store, const struct scanner *scanner)
{
	char cause[64];
	snprintf(cause, sizeof(cause), "bad bytes in the frame at offset %" PRIu64,
		 scanner->skipped_from);
	ingest_note_damage(store, cause);
}

static struct error *load_frames(struct store *store, struct scanner *scanner)
{
	TRY(scanner_fill(scanner));
	for (;;) {
		struct frame frame;
		TRY(scanner_next(scanner, &frame));
		// Where a capture stops short, what is left of its last frame is no damage.
		if (scanner->skipping &&
		    (store->has_trailer || frame_channel(&frame) == CHANNEL_CAPTURE))
			note_skipped_bytes(store, scanner);
		scanner->skipping = false;
		if (!frame.whole.size)
			return NULL;

		struct error *error = store_add_frame(store, &frame);
		if (error && error->code != ERROR_MALFORMED)
			return error;
		error_destroy(error); // The store has noted it.
	}
}

/** Why a file gave no epoch. */
static struct error *explain_no_capture(const char *path, const struct store *store,
					const struct scanner *scanner)
{
	if (!scanner->offset)
		return error_create(ERROR_MALFORMED,
				    "%s is empty, so nothing was recorded; record it again", path);
	if (store->damage.cause)
		return error_create(ERROR_MALFORMED,
				    "%s is damaged beyond use: %s; copy or record it again", path,
				    store->damage.cause);
	if (!memcmp(scanner->magic, FRAME_SYNC, (size_t)MIN(scanner->offset, FRAME_SYNC_SIZE)))
		return error_create(
			ERROR_MALFORMED,
			"%s is cut or damaged in its first frame; copy or record it again", path);
	bool is_perf = !memcmp(scanner->magic, "PERFILE2", sizeof(scanner->magic));
	return error_create(
		ERROR_MALFORMED,
		"%s is not a capture%s; give a .gcap file made by gharial record or gatord -o",
		path, is_perf ? " but a file of perf's" : "");
}

struct error *store_open(const char *path, enum store_mode mode, struct store **out)
{
	AUTO(scanner_deinit) struct scanner scanner = { .fd = open(path, O_RDONLY | O_CLOEXEC) };
	struct stat status;
	if (scanner.fd < 0 || fstat(scanner.fd, &status) < 0) {
		int errnum = errno;
		return error_advise(error_from_errno(errnum, "cannot open %s", path),
				    "check its %s", errnum == EACCES ? "owner and mode" : "name");
	}
	if (S_ISDIR(status.st_mode))
		return error_create(ERROR_MALFORMED,
				    "%s is a folder, not a capture; give a .gcap file", path);

	AUTO_DESTROY(store) struct store *store = NULL;
	TRY(store_create(mode, &store));
	struct error *error = load_frames(store, &scanner);
	if (error)
		return error_wrap(error, "cannot read %s", path);
	if (!store->has_header)
		return explain_no_capture(path, store, &scanner);
	if (!store->has_trailer)
		store_end_visuals(store);
	if (!store->has_trailer && !store->intake.in_epoch) {
		store->damage.uncounted = true;
		store->totals.lost_samples.uncounted = true;
		store->totals.lost_annotations.uncounted = true;
	}
	*out = TAKE(store);
	return NULL;
}
