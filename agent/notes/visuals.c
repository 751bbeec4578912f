#include "agent/notes/visuals.h"

#include <sys/mman.h>

#include "agent/notes/shares.h"
#include "protocol/base/clock.h"
#include "protocol/base/file.h"

#define PIECE_SIZE (32 * KIB)
#define PIECES_PER_ROUND 16
/* Pieces are added only below this, so that they never make the link count as behind. */
#define MAX_BACKLOG (512 * KIB)
#define RETRY_NS (2 * NS_PER_MS)
/* Each one that waits holds a descriptor, so even a small one counts for this much. */
#define LEAST_COST (512 * KIB)

static uint64_t announce(struct notes *notes, struct author author, uint64_t time_ns,
			 struct bytes caption)
{
	recorder_add_annotation(notes->recorder, author.thread,
				(struct annotation_record){ .time_ns = time_ns,
							    .kind = ANNOTATION_VISUAL,
							    .number = ++notes->last_visual_id },
				caption);
	return notes->last_visual_id;
}

void notes_add_visual_file(struct notes *notes, struct author author, uint64_t time_ns,
			   struct bytes caption, int fd, uint32_t size)
{
	AUTO_CLOSE int owned_fd = fd;
	struct payer payer = payer_of(author);
	if (!shares_admit(notes, author, time_ns, caption.size))
		return;
	if (size > VISUAL_MAX_SIZE ||
	    !shares_take(notes, SHARE_VISUALS, payer, MAX(size, LEAST_COST))) {
		shares_note_loss(notes, author, time_ns,
				 size > VISUAL_MAX_SIZE ? LOSS_LIMIT : LOSS_SLOW_LINK);
		return;
	}
	struct visual visual = { .id = announce(notes, author, time_ns, caption),
				 .fd = fd,
				 .uid = payer.uid,
				 .process = payer.process,
				 .size = size };
	if (vector_append(&notes->visuals, visual))
		fd_take(&owned_fd);
	else
		notes->failed = true;
}

void notes_add_visual(struct notes *notes, struct author author, uint64_t time_ns,
		      struct bytes caption, struct bytes image)
{
	if (image.size <= 2 * PIECE_SIZE) {
		if (!shares_admit(notes, author, time_ns, caption.size + image.size))
			return;
		uint64_t id = announce(notes, author, time_ns, caption);
		recorder_add_record(notes->recorder, BLOCK_VISUALS,
				    &(struct visual_record){ id, image.size, 0, image });
		return;
	}
	AUTO_CLOSE int fd = memfd_create("gharial-visual", MFD_CLOEXEC);
	if (image.size > VISUAL_MAX_SIZE || fd < 0 || file_write_all(fd, image))
		shares_note_loss(notes, author, time_ns, LOSS_LIMIT);
	else
		notes_add_visual_file(notes, author, time_ns, caption, fd_take(&fd),
				      (uint32_t)image.size);
}

/** False once there is nothing more to send. */
static bool send_piece(struct notes *notes, struct visual *visual)
{
	uint8_t piece[PIECE_SIZE];
	uint32_t size = MIN(visual->size - visual->sent, (uint32_t)sizeof(piece));
	if (!file_read_at(visual->fd, piece, size, visual->sent))
		return false; // The host finds it incomplete.
	recorder_add_record(notes->recorder, BLOCK_VISUALS,
			    &(struct visual_record){ visual->id, visual->size, visual->sent,
						     bytes_make(piece, size) });
	visual->sent += size;
	return visual->sent < visual->size;
}

/* They take turns, so that a small image does not wait for another program's large ones. */
void visuals_end_round(struct notes *notes, bool is_last)
{
	for (unsigned pieces = 0; notes->visuals.count; pieces++) {
		if (!is_last && (pieces == PIECES_PER_ROUND ||
				 recorder_backlog(notes->recorder) > MAX_BACKLOG)) {
			source_hurry(notes->context, pieces ? 0 : clock_now_ns() + RETRY_NS);
			return;
		}
		struct visual *queue = notes->visuals.items, visual = queue[0];
		memmove(queue, queue + 1, --notes->visuals.count * sizeof(visual));
		if (send_piece(notes, &visual)) {
			queue[notes->visuals.count++] = visual;
			continue;
		}
		fd_close(&visual.fd);
		shares_give_back(notes, SHARE_VISUALS, (struct payer){ visual.process, visual.uid },
				 MAX(visual.size, LEAST_COST));
	}
}

void visuals_deinit(struct notes *notes)
{
	vector_for_each(visual, &notes->visuals)
		fd_close(&visual->fd);
	vector_deinit(&notes->visuals);
}
