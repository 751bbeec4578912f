/* What the host appends to a capture, so that it opens with its function names anywhere. */
#pragma once

#include "gui-bridge/store/capture.h"
#include "protocol/settings/settings.h"

/**
 * Appends to @p out the ADDENDUM frames that hold the symbol of every location in @p store, which
 * may be a summary. Images are looked for in @p image_paths and wherever else a report would look,
 * so call this once they have been fetched. One that cannot be found is left out.
 */
struct error *addendum_build(const struct store *store, const string_list *image_paths,
			     struct buffer *out);
