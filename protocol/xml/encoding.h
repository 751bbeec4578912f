/* Turning a file as an editor saved it into the one form that the parser is given. */
#pragma once

#include "protocol/base/buffer.h"

/**
 * Appends @p input as UTF-8 with line feeds, without a byte order mark, and with spaces in place of
 * its XML declaration. Lines keep their numbers. On an error, @p out ends where the cause is.
 */
struct error *encoding_normalize(struct bytes input, struct buffer *out);
