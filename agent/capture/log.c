#include "agent/capture/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "protocol/base/clock.h"
#include "protocol/base/console.h"

/* Frames stop being kept first, which leaves room to say how the capture ended. */
#define MAX_KEPT_FRAME_LINES 1500
#define MAX_KEPT_LINES 2000

static struct {
	enum log_level shown, kept;
	uint64_t start_ns;
	struct properties lines;
	size_t left_out;
} journal;

void log_configure(enum log_level shown, bool keep)
{
	journal.shown = shown;
	journal.kept = keep ? MAX(shown, LOG_STEPS) : LOG_NOTHING;
	journal.start_ns = clock_now_ns();
}

void log_line(enum log_level level, const char *format, ...)
{
	if (level > journal.shown && level > journal.kept)
		return;
	char line[512];
	int size = snprintf(line, sizeof(line), "[%.3f] ",
			    (double)(clock_now_ns() - journal.start_ns) / NS_PER_S);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(line + size, sizeof(line) - (size_t)size, format, arguments);
	va_end(arguments);

	if (level <= journal.shown)
		console_say("debug: %s", line);
	if (level > journal.kept)
		return;
	if (journal.lines.list.count <
	    (level == LOG_FRAMES ? MAX_KEPT_FRAME_LINES : MAX_KEPT_LINES))
		properties_add(&journal.lines, "log", line);
	else
		journal.left_out++;
}

void log_forget(void)
{
	properties_deinit(&journal.lines);
	journal.left_out = 0;
}

void log_hand_over(struct properties *out)
{
	properties_add_all(out, &journal.lines);
	if (journal.left_out)
		properties_add_u64(out, "log_lines_left_out", journal.left_out);
	log_forget();
}
