/*
 * The rules of all images, made on first use and kept by image and offset, so that processes share
 * them. It holds a fixed amount of memory and descriptors, and each user gets a share of our time.
 */
#pragma once

#include "agent/tasks/images.h"
#include "agent/unwind/rule.h"

struct rulebook;

struct error *rulebook_create(struct rulebook **out);

/** Accepts NULL. */
void rulebook_destroy(struct rulebook *book);

/** Call it before each walk. */
void rulebook_begin_walk(struct rulebook *book);

/** For a point whose address is an offset in the image. Valid until the next call. */
const struct unwind_rule *rulebook_find(struct rulebook *book, struct image *image,
					enum machine machine, struct code_point point);
