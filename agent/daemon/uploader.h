/* Answers a host's FILE_REQUEST frames, in order and a chunk at a time. */
#pragma once

#include "agent/tasks/images.h"
#include "protocol/link/link.h"

struct uploader {
	struct link *link;
	VECTOR(uint64_t) image_ids;
	size_t current; // the requests before it are answered
	int fd;		// of the current request's file, or -1 before it is opened
	uint64_t offset;
};

static inline struct uploader uploader_make(struct link *link)
{
	return (struct uploader){ .link = link, .fd = -1 };
}

void uploader_deinit(struct uploader *uploader);

struct error *uploader_add_request(struct uploader *uploader, const struct frame *frame);

static inline bool uploader_is_busy(const struct uploader *uploader)
{
	return uploader->current < uploader->image_ids.count;
}

/** Queues one chunk, unless the link has much else to send: the capture's frames come first. */
void uploader_step(struct uploader *uploader, const struct images *images);
