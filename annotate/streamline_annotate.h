/*
 * Lets a program put its own marks on the time line of a Gharial capture. For C99 and C++:
 *
 *     cc -I annotate app.c annotate/streamline_annotate.c -pthread
 *
 *     ANNOTATE_SETUP;
 *     ANNOTATE_MARKER_COLOR_STR(ANNOTATE_GREEN, "level loaded");
 *
 * No call waits for the daemon, prints, or changes errno or the handling of signals. Arguments are
 * evaluated exactly once, whether or not a capture runs. Markers may be set from any thread and
 * from signal handlers. The names are those of Arm's annotation API, so code written for it builds.
 */
#ifndef STREAMLINE_ANNOTATE_H
#define STREAMLINE_ANNOTATE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Not needed. It is a declaration without effect, for code that has it at file scope. */
#define ANNOTATE_DEFINE extern int gator_annotate_unused

/** Until some thread has run this, annotations do nothing. It may be repeated. */
#define ANNOTATE_SETUP gator_annotate_setup()

/** A marker is an instant. Its text, of up to 32 KiB, is copied, and NULL counts as empty. */
#define ANNOTATE_MARKER() gator_annotate_marker(NULL)
#define ANNOTATE_MARKER_STR(text) gator_annotate_marker(text)
#define ANNOTATE_MARKER_COLOR(color) gator_annotate_marker_color(color, NULL)
#define ANNOTATE_MARKER_COLOR_STR(color, text) gator_annotate_marker_color(color, text)

/*
 * A colour is 0xBBGGRRTT. If TT is 0 the viewer takes its palette's colours in turn, 1 to 4 picks
 * one of them, and anything higher means the blue, green and red that are given.
 */
#define ANNOTATE_RED 0x0000ff1bu
#define ANNOTATE_GREEN 0x00ff001bu
#define ANNOTATE_BLUE 0xff00001bu
#define ANNOTATE_PURPLE 0xff00ff1bu
#define ANNOTATE_YELLOW 0x00ffff1bu
#define ANNOTATE_CYAN 0xffff001bu
#define ANNOTATE_WHITE 0xffffff1bu
#define ANNOTATE_LTGRAY 0xbbbbbb1bu
#define ANNOTATE_DKGRAY 0x5555551bu
#define ANNOTATE_BLACK 0x0000001bu

#define ANNOTATE_COLOR_CYCLE 0u
#define ANNOTATE_COLOR_T1 1u
#define ANNOTATE_COLOR_T2 2u
#define ANNOTATE_COLOR_T3 3u
#define ANNOTATE_COLOR_T4 4u

void gator_annotate_setup(void);
void gator_annotate_marker(const char *text);
void gator_annotate_marker_color(uint32_t color, const char *text);

/** Nanoseconds of CLOCK_MONOTONIC_RAW, the clock of every capture. All ones on failure. */
uint64_t gator_get_time(void);

/**
 * Asks the daemon to collect this thread's annotations soon, and does not wait. They are safe
 * without it: the daemon shares their memory, which outlives the program.
 */
void gator_annotate_flush(void);

/** fork() does this by itself. Call it first thing in a child that was made in any other way. */
void gator_annotate_fork_child(void);

#ifdef __cplusplus
}
#endif

#endif
