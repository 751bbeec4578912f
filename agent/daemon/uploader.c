#include "agent/daemon/uploader.h"

#include <inttypes.h>

#define CHUNK_SIZE (64 * KIB)
#define NEARLY_EMPTY (16 * KIB)
#define MAX_REQUESTS ((size_t)1 << 20)

void uploader_deinit(struct uploader *uploader)
{
	vector_deinit(&uploader->image_ids);
	fd_close(&uploader->fd);
}

struct error *uploader_add_request(struct uploader *uploader, const struct frame *frame)
{
	static const char *const keys[] = { "image", NULL };
	AUTO(properties_deinit) struct properties request = { 0 };
	TRY(link_read_properties(uploader->link, frame, keys, &request));
	if (uploader->image_ids.count == MAX_REQUESTS)
		return error_create(ERROR_MALFORMED, "the host asked for too many files");
	if (!vector_append(&uploader->image_ids, properties_get_u64(&request, "image", 0)))
		return error_no_memory();
	return NULL;
}

/** Sets @p more unless the file has ended. */
static struct error *send_chunk(struct uploader *uploader, const struct image *image, bool *more)
{
	if (uploader->fd < 0)
		TRY(image_open(image, &uploader->fd));
	// A file that someone keeps appending to must not keep us going.
	uint64_t left = image->record.size ? image->record.size - uploader->offset : UINT64_MAX;
	uint8_t chunk[CHUNK_SIZE];
	size_t wanted = (size_t)MIN(left, sizeof(chunk)), size = 0;
	while (size < wanted) { // Files in /proc come a page at a time.
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(uploader->fd, chunk + size, wanted - size, (off_t)uploader->offset));
		if (got < 0)
			return error_from_errno(errno, "cannot read %s", image->path);
		if (got == 0)
			break;
		size += (size_t)got;
		uploader->offset += (uint64_t)got;
	}
	if (size)
		link_send_numbered(uploader->link, FRAME_FILE_CHUNK, image->record.id,
				   bytes_make(chunk, size));
	*more = size == sizeof(chunk);
	return NULL;
}

void uploader_step(struct uploader *uploader, const struct images *images)
{
	if (!uploader_is_busy(uploader) || link_queued(uploader->link) > NEARLY_EMPTY)
		return;
	uint64_t id = uploader->image_ids.items[uploader->current];
	const struct image *image = images_by_id(images, id);
	bool more = false;
	AUTO_DESTROY(error) struct error *error = NULL;
	if (image)
		error = send_chunk(uploader, image, &more);
	else
		error = error_create(ERROR_NOT_FOUND, "the capture has no image %" PRIu64, id);
	if (more)
		return;

	AUTO(properties_deinit) struct properties done = { 0 };
	properties_add_u64(&done, "image", id);
	if (error)
		properties_add(&done, "error", error->message);
	link_send_properties(uploader->link, FRAME_FILE_DONE, &done);
	fd_close(&uploader->fd);
	uploader->offset = 0;
	uploader->current++;
}
