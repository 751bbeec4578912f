#include "gui-bridge/client/fetcher.h"

#include "gui-bridge/symbols/cache.h"

void fetcher_deinit(struct fetcher *fetcher)
{
	cache_entry_destroy(TAKE(fetcher->entry));
}

static const struct image_record *current_image(const struct fetcher *fetcher)
{
	return store_image(fetcher->store, fetcher->next_index);
}

static bool is_wanted(const struct image_record *image)
{
	return (image->kind == IMAGE_ELF || image->kind == IMAGE_KERNEL) &&
	       image->identity_kind != IDENTITY_NONE && !image->problem.size && !cache_has(image);
}

/** Gives up the current image if there is a @p cause. */
static void fetcher_check(struct fetcher *fetcher, struct error *cause)
{
	if (!cause)
		return;
	cache_entry_destroy(TAKE(fetcher->entry));
	struct bytes path = current_image(fetcher)->path;
	observer_warn(fetcher->observer, error_advise(error_wrap(cause, "cannot fetch %.*s",
								 (int)path.size, path.data),
						      "name a copy of it with --image"));
}

static void fetcher_request(struct fetcher *fetcher, const struct image_record *image)
{
	struct error *error = cache_entry_create(image, &fetcher->entry);
	if (error && (error->code == ERROR_SYSTEM || error->code == ERROR_NOT_FOUND)) {
		fetcher->disabled = true; // The fault is the cache's, so every image would meet it.
		observer_warn(
			fetcher->observer,
			error_advise(error_wrap(error, "cannot keep the board's images"),
				     "set XDG_CACHE_HOME to a folder with room, or use --image"));
		return;
	}
	fetcher_check(fetcher, error);
	if (!fetcher->entry)
		return;
	AUTO(properties_deinit) struct properties request = { 0 };
	properties_add_u64(&request, "image", image->id);
	link_send_properties(fetcher->link, FRAME_FILE_REQUEST, &request);
	fetcher->busy = true;
}

void fetcher_step(struct fetcher *fetcher)
{
	while (!fetcher->busy && !fetcher->disabled &&
	       fetcher->next_index < store_image_count(fetcher->store)) {
		if (is_wanted(current_image(fetcher)))
			fetcher_request(fetcher, current_image(fetcher));
		fetcher->next_index += !fetcher->busy;
	}
}

static struct error *check_expected(const struct fetcher *fetcher, uint64_t image_id)
{
	if (fetcher->busy && image_id == current_image(fetcher)->id)
		return NULL;
	return error_create(ERROR_MALFORMED, "the board sent a file that was not asked for");
}

struct error *fetcher_take_chunk(struct fetcher *fetcher, const struct frame *frame)
{
	uint64_t image_id;
	struct bytes chunk;
	TRY(link_read_numbered(fetcher->link, frame, &image_id, &chunk));
	TRY(check_expected(fetcher, image_id));
	fetcher->fetched_size += chunk.size;
	if (fetcher->entry)
		fetcher_check(fetcher, cache_entry_write(fetcher->entry, chunk));
	return NULL;
}

struct error *fetcher_take_done(struct fetcher *fetcher, const struct frame *frame)
{
	static const char *const keys[] = { "image", "error", NULL };
	AUTO(properties_deinit) struct properties done = { 0 };
	TRY(link_read_properties(fetcher->link, frame, keys, &done));
	TRY(check_expected(fetcher, properties_get_u64(&done, "image", 0)));
	const char *failure = properties_get(&done, "error", NULL);
	if (fetcher->entry)
		fetcher_check(fetcher, failure ? error_create(ERROR_FAILED, "%s", failure)
					       : cache_entry_commit(fetcher->entry));
	cache_entry_destroy(TAKE(fetcher->entry));
	fetcher->busy = false;
	fetcher->next_index++;
	return NULL;
}
