/* One spelling for each source file, however a compiler reached it. */
#pragma once

#include "protocol/base/buffer.h"

/**
 * Appends the parts of @p path to the path in @p out, or replaces that if @p path is absolute.
 * "." and ".." are resolved by text alone. NULL counts as empty.
 */
void source_path_join(struct buffer *out, const char *path);
