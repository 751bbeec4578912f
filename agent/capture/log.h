/* What gatord says of its own work, for -d, -T and -L. No key and no variable's value goes in. */
#pragma once

#include "protocol/format/properties.h"

enum log_level {
	LOG_NOTHING,
	LOG_STEPS,  // hosts, settings, and how a capture starts and ends
	LOG_FRAMES, // each frame too
};

/** Lines up to @p shown go to standard error. With @p keep, those and all steps are also kept. */
void log_configure(enum log_level shown, bool keep);

void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

/** Drops what was kept, so that one host's capture tells nothing of another host. */
void log_forget(void);

/** Moves the kept lines to @p out, each under the key `log`. */
void log_hand_over(struct properties *out);
