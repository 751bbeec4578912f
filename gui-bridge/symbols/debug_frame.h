/* Finds on this machine the unwind rules that the board's copy of an image may lack. */
#pragma once

#include "gui-bridge/symbols/image_search.h"

/**
 * Puts in the empty @p out the unpacked .debug_frame of the first of @p files that has one. It
 * stays empty if none does, or if the file that ran has the same in a form that the board reads.
 */
struct error *debug_frame_read(const struct image_record *image, const struct image_files *files,
			       struct buffer *out);
