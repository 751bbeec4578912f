/*
 * Lets a program put its own marks on the time line of a Gharial capture. For C99 and C++:
 *
 *     cc -I annotate app.c annotate/streamline_annotate.c -pthread
 *
 *     ANNOTATE_SETUP;
 *     ANNOTATE_MARKER_COLOR_STR(ANNOTATE_GREEN, "level loaded");
 *
 * No call waits for the daemon, prints, or changes errno or the handling of signals. Arguments are
 * evaluated exactly once, whether or not a capture runs. Text, of up to 32 KiB, is copied, and NULL
 * counts as empty. Any thread may annotate, and so may a signal handler. Names and definitions are
 * remembered for captures that begin later.
 *
 * With GATOR_ANNOTATE_DISABLE defined, only the arguments' side effects remain, and there is
 * nothing to link. The names are those of Arm's annotation API, so code written for it builds.
 */
#ifndef STREAMLINE_ANNOTATE_H
#define STREAMLINE_ANNOTATE_H

#include <stddef.h>
#include <stdint.h>

#ifdef GATOR_ANNOTATE_DISABLE
#include <time.h>
#define GATOR_API GATOR_INLINE
#else
#define GATOR_API __attribute__((visibility("default")))
#endif
#define GATOR_INLINE static __inline__ __attribute__((always_inline, unused))

#ifdef __cplusplus
extern "C" {
#endif

/** Not needed. It is a declaration without effect, for code that has it at file scope. */
#define ANNOTATE_DEFINE extern int gator_annotate_unused

/** Until some thread has run this, nothing is sent. It may be repeated. */
#define ANNOTATE_SETUP gator_annotate_setup()

/* A marker is an instant. */
#define ANNOTATE_MARKER() gator_annotate_mark(0, NULL)
#define ANNOTATE_MARKER_STR(text) gator_annotate_mark(0, text)
#define ANNOTATE_MARKER_COLOR(color) gator_annotate_mark(color, NULL)
#define ANNOTATE_MARKER_COLOR_STR(color, text) gator_annotate_mark(color, text)

/*
 * Text lasts until its channel gets another, or an empty one. Channels, and the groups that they
 * are put in, belong to the calling thread. The short forms use channel 0.
 */
#define ANNOTATE(text) gator_annotate_str(0, text)
#define ANNOTATE_COLOR(color, text) gator_annotate_color(0, color, text)
#define ANNOTATE_END() gator_annotate_str(0, NULL)
#define ANNOTATE_CHANNEL(channel, text) gator_annotate_str(channel, text)
#define ANNOTATE_CHANNEL_COLOR(channel, color, text) gator_annotate_color(channel, color, text)
#define ANNOTATE_CHANNEL_END(channel) gator_annotate_str(channel, NULL)
#define ANNOTATE_NAME_CHANNEL(channel, group, name) \
	gator_annotate_name_channel(channel, group, name)
#define ANNOTATE_NAME_GROUP(group, name) gator_annotate_name_group(group, name)

/* A declaration that begins a region, which ends with the enclosing block. Regions nest. */
#define ANNOTATE_SCOPE(name) ANNOTATE_SCOPE_COLOR(ANNOTATE_COLOR_CYCLE, name)
#define ANNOTATE_SCOPE_COLOR(color, name) \
	GATOR_SCOPE_VARIABLE(__COUNTER__) = gator_annotate_region_begin(color, name)

/** An image file of up to 16 MiB, such as a PNG, with a caption. It is copied. */
#define ANNOTATE_VISUAL(data, length, caption) gator_annotate_visual(data, length, caption)

/*
 * A counter's id belongs to the process. Counters with one title share a chart. A delta counter
 * takes the amount since its last value, and an absolute one a level. Values are integers, which
 * the viewer divides by the modifier.
 */
#define ANNOTATE_DELTA_COUNTER(id, title, name) ANNOTATE_DELTA_COUNTER_SCALE(id, title, name, 1)
#define ANNOTATE_ABSOLUTE_COUNTER(id, title, name) \
	ANNOTATE_ABSOLUTE_COUNTER_SCALE(id, title, name, 1)
#define ANNOTATE_DELTA_COUNTER_SCALE(id, title, name, modifier) \
	GATOR_PLAIN_COUNTER(id, title, name, ANNOTATE_DELTA, ANNOTATE_ACCUMULATE, modifier)
#define ANNOTATE_ABSOLUTE_COUNTER_SCALE(id, title, name, modifier) \
	GATOR_PLAIN_COUNTER(id, title, name, ANNOTATE_ABSOLUTE, ANNOTATE_MAXIMUM, modifier)
#define ANNOTATE_COUNTER_VALUE(id, value) gator_annotate_counter_value(0, id, value)
#define ANNOTATE_COUNTER_VALUE_SCALE(id, value, modifier) \
	gator_annotate_counter_value(0, id, gator_annotate_scale(value, modifier))
#define ANNOTATE_COUNTER_TIME_VALUE_SCALE(id, time, value, modifier) \
	gator_annotate_counter_time_value(0, id, time, gator_annotate_scale(value, modifier))

/*
 * A custom activity map is a view with a tree of tracks, which hold jobs. Track 0 is reserved, and
 * a parent of -1 makes a root. Times are those of gator_get_time(). A dependency is a job that must
 * finish first. The two macros that take a single one are blocks, and need no semicolon.
 */
#define CAM_VIEW_NAME(view, name) gator_cam_view_name(view, name)
#define CAM_TRACK(view, track, parent, name) gator_cam_track(view, track, parent, name)
#define CAM_JOB(view, job, name, track, start, duration, color) \
	CAM_JOB_DEPS(view, job, name, track, start, duration, color, 0, NULL)
#define CAM_JOB_DEP(view, job, name, track, start, duration, color, dependency) \
	{                                                                       \
		const uint32_t gator_dependency = (dependency);                 \
		CAM_JOB_DEPS(view, job, name, track, start, duration, color, 1, \
			     &gator_dependency);                                \
	}
#define CAM_JOB_DEPS(view, job, name, track, start, duration, color, count, dependencies) \
	gator_cam_job(view, job, name, track, start, duration, color, ~0u, count, dependencies)
#define CAM_JOB_START(view, job, name, track, time, color) \
	gator_cam_job_start(view, job, name, track, time, color)
#define CAM_JOB_SET_DEP(view, job, time, dependency)                     \
	{                                                                \
		const uint32_t gator_dependency = (dependency);          \
		CAM_JOB_SET_DEPS(view, job, time, 1, &gator_dependency); \
	}
#define CAM_JOB_SET_DEPS(view, job, time, count, dependencies) \
	gator_cam_job_set_dependencies(view, job, time, ~0u, count, dependencies)
#define CAM_JOB_STOP(view, job, time) gator_cam_job_stop(view, job, time)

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

enum gator_annotate_counter_class {
	ANNOTATE_DELTA = 1,    // the amount since the last value
	ANNOTATE_ABSOLUTE = 2, // a level
	ANNOTATE_ACTIVITY = 3, // a state for each core
	ANNOTATE_INCIDENT = 4  // an amount at an instant
};

/** How values are merged when there are more than can be shown. */
enum gator_annotate_display {
	ANNOTATE_AVERAGE = 1,
	ANNOTATE_ACCUMULATE = 2,
	ANNOTATE_HERTZ = 3,
	ANNOTATE_MAXIMUM = 4,
	ANNOTATE_MINIMUM = 5
};

enum gator_annotate_series_composition {
	ANNOTATE_STACKED = 1,
	ANNOTATE_OVERLAY = 2,
	ANNOTATE_LOG10 = 3
};

enum gator_annotate_rendering_type {
	ANNOTATE_FILL = 1,
	ANNOTATE_LINE = 2,
	ANNOTATE_BAR = 3
};

GATOR_API void gator_annotate_setup(void);

/** Nanoseconds of CLOCK_MONOTONIC_RAW, the clock of every capture. All ones on failure. */
GATOR_API uint64_t gator_get_time(void);

/**
 * Asks the daemon to collect this thread's annotations soon, and does not wait. They are safe
 * without it: the daemon shares their memory, which outlives the program.
 */
GATOR_API void gator_annotate_flush(void);

/** fork() does this by itself. Call it first thing in a child that was made in any other way. */
GATOR_API void gator_annotate_fork_child(void);

GATOR_API void gator_annotate_marker(const char *text);
GATOR_API void gator_annotate_marker_color(uint32_t color, const char *text);
GATOR_API void gator_annotate_str(uint32_t channel, const char *text);
GATOR_API void gator_annotate_color(uint32_t channel, uint32_t color, const char *text);
GATOR_API void gator_annotate_name_channel(uint32_t channel, uint32_t group, const char *name);
GATOR_API void gator_annotate_name_group(uint32_t group, const char *name);
GATOR_API void gator_annotate_visual(const void *data, uint32_t length, const char *caption);

/** Gives the number to end the region with, on the same thread. It is 0 if nobody listens. */
GATOR_API uint32_t gator_annotate_region_begin(uint32_t color, const char *name);
GATOR_API void gator_annotate_region_end(uint32_t number);

/** An activity counter names its states, which count from 1; 0 is idle. */
GATOR_API void gator_annotate_counter(
	uint32_t id, const char *title, const char *name, int per_cpu,
	enum gator_annotate_counter_class counter_class, enum gator_annotate_display display,
	const char *units, uint32_t modifier, enum gator_annotate_series_composition composition,
	enum gator_annotate_rendering_type rendering, int average_selection, int average_cores,
	int percentage, size_t activity_count, const char *const *activities,
	const uint32_t *activity_colors, uint32_t cores, uint32_t color, const char *description);
GATOR_API void gator_annotate_counter_value(uint32_t core, uint32_t id, int64_t value);
GATOR_API void gator_annotate_counter_time_value(uint32_t core, uint32_t id, uint64_t time,
						 int64_t value);

/** From now on @p core is in the state @p activity, on behalf of the thread @p tid, or -1. */
GATOR_API void gator_annotate_activity_switch(uint32_t core, uint32_t id, uint32_t activity,
					      uint32_t tid);

GATOR_API void gator_cam_view_name(uint32_t view, const char *name);
GATOR_API void gator_cam_track(uint32_t view, uint32_t track, uint32_t parent, const char *name);
GATOR_API void gator_cam_job(uint32_t view, uint32_t job, const char *name, uint32_t track,
			     uint64_t start, uint64_t duration, uint32_t color,
			     uint32_t primary_dependency, size_t count,
			     const uint32_t *dependencies);
GATOR_API void gator_cam_job_start(uint32_t view, uint32_t job, const char *name, uint32_t track,
				   uint64_t time, uint32_t color);
GATOR_API void gator_cam_job_set_dependencies(uint32_t view, uint32_t job, uint64_t time,
					      uint32_t primary_dependency, size_t count,
					      const uint32_t *dependencies);
GATOR_API void gator_cam_job_stop(uint32_t view, uint32_t job, uint64_t time);

/** Set to 1 before defining counters, it shares their ids with the user's other processes. */
extern __attribute__((visibility("default"))) uint8_t gator_dont_mangle_keys;

/* The rest serves the macros, and is not for direct use. */

#ifdef GATOR_ANNOTATE_DISABLE
#define GATOR_MAY_BE_HEARD 0
#else
// In a library from dlopen(), glibc's default model would call malloc() on a thread's first use.
#ifdef __GLIBC__
#define GATOR_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define GATOR_THREAD_LOCAL __thread
#endif

/** A count that each new capture raises, and its value when this thread found nobody listening. */
extern __attribute__((visibility("default"))) uint32_t *gator_annotate_bell;
extern __attribute__((visibility("default"))) GATOR_THREAD_LOCAL uint32_t gator_annotate_quiet_at;

/** Relaxed is enough: the count guards no memory, and sockets are found through the kernel. */
#define GATOR_BELL_COUNT \
	__atomic_load_n(__atomic_load_n(&gator_annotate_bell, __ATOMIC_RELAXED), __ATOMIC_RELAXED)
#define GATOR_MAY_BE_HEARD __builtin_expect(GATOR_BELL_COUNT != gator_annotate_quiet_at, 0)
#endif

GATOR_API void gator_annotate_send_marker(uint32_t color, const char *text);

/** With nobody listening, a call would be most of a marker's cost. */
GATOR_INLINE void gator_annotate_mark(uint32_t color, const char *text)
{
	if (GATOR_MAY_BE_HEARD)
		gator_annotate_send_marker(color, text);
}

#define GATOR_PLAIN_COUNTER(id, title, name, counter_class, display, modifier)             \
	gator_annotate_counter(id, title, name, 0, counter_class, display, NULL, modifier, \
			       ANNOTATE_STACKED, ANNOTATE_FILL, 0, 0, 0, 0, NULL, NULL, 0, \
			       ANNOTATE_COLOR_CYCLE, NULL)

#define GATOR_SCOPE_VARIABLE(serial) GATOR_SCOPE_VARIABLE_OF(serial)
#define GATOR_SCOPE_VARIABLE_OF(serial) \
	uint32_t gator_scope_##serial __attribute__((cleanup(gator_annotate_scope_end), unused))

GATOR_INLINE void gator_annotate_scope_end(const uint32_t *number)
{
	if (*number)
		gator_annotate_region_end(*number);
}

/** Rounds to the nearest. What is out of range becomes the nearest limit, and a NaN becomes 0. */
GATOR_INLINE int64_t gator_annotate_scale(double value, double modifier)
{
	const double scaled = value * modifier, limit = 9223372036854775808.0;
	if (!(scaled > -limit && scaled < limit))
		return scaled > 0 ? __INT64_MAX__ : scaled < 0 ? -__INT64_MAX__ : 0;
#ifdef __cplusplus
	return static_cast<int64_t>(scaled + (scaled < 0 ? -0.5 : 0.5));
#else
	return (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5));
#endif
}

#ifdef GATOR_ANNOTATE_DISABLE
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wsign-conversion"

__attribute__((weak)) uint8_t gator_dont_mangle_keys;

// The clock still runs, because programs also time themselves with it.
#ifdef CLOCK_MONOTONIC_RAW
GATOR_API uint64_t gator_get_time(void)
{
	const uint64_t second = 1000000000;
	struct timespec now;
	return clock_gettime(CLOCK_MONOTONIC_RAW, &now) ? __UINT64_MAX__
							: now.tv_sec * second + now.tv_nsec;
}
#else // Strict ISO C hides it.
extern int gator_clock_gettime(int clock, long *time) __asm__("clock_gettime");
GATOR_API uint64_t gator_get_time(void)
{
	const uint64_t second = 1000000000;
	long now[4];
	return gator_clock_gettime(4, now) ? __UINT64_MAX__ : now[0] * second + now[1];
}
#endif

// clang-format off
GATOR_API void gator_annotate_setup(void) {}
GATOR_API void gator_annotate_flush(void) {}
GATOR_API void gator_annotate_fork_child(void) {}
GATOR_API void gator_annotate_send_marker(uint32_t color, const char *text) {}
GATOR_API void gator_annotate_marker(const char *text) {}
GATOR_API void gator_annotate_marker_color(uint32_t color, const char *text) {}
GATOR_API void gator_annotate_str(uint32_t channel, const char *text) {}
GATOR_API void gator_annotate_color(uint32_t channel, uint32_t color, const char *text) {}
GATOR_API void gator_annotate_name_channel(uint32_t channel, uint32_t group, const char *name) {}
GATOR_API void gator_annotate_name_group(uint32_t group, const char *name) {}
GATOR_API void gator_annotate_visual(const void *data, uint32_t length, const char *caption) {}
GATOR_API uint32_t gator_annotate_region_begin(uint32_t color, const char *name) { return 0; }
GATOR_API void gator_annotate_region_end(uint32_t number) {}
GATOR_API void gator_annotate_counter(uint32_t id, const char *title, const char *name, int per_cpu,
	enum gator_annotate_counter_class counter_class, enum gator_annotate_display display,
	const char *units, uint32_t modifier, enum gator_annotate_series_composition composition,
	enum gator_annotate_rendering_type rendering, int average_selection, int average_cores,
	int percentage, size_t activity_count, const char *const *activities,
	const uint32_t *activity_colors, uint32_t cores, uint32_t color, const char *description) {}
GATOR_API void gator_annotate_counter_value(uint32_t core, uint32_t id, int64_t value) {}
GATOR_API void gator_annotate_counter_time_value(uint32_t core, uint32_t id, uint64_t time,
	int64_t value) {}
GATOR_API void gator_annotate_activity_switch(uint32_t core, uint32_t id, uint32_t activity,
	uint32_t tid) {}
GATOR_API void gator_cam_view_name(uint32_t view, const char *name) {}
GATOR_API void gator_cam_track(uint32_t view, uint32_t track, uint32_t parent, const char *name) {}
GATOR_API void gator_cam_job(uint32_t view, uint32_t job, const char *name, uint32_t track,
	uint64_t start, uint64_t duration, uint32_t color, uint32_t primary_dependency,
	size_t count, const uint32_t *dependencies) {}
GATOR_API void gator_cam_job_start(uint32_t view, uint32_t job, const char *name, uint32_t track,
	uint64_t time, uint32_t color) {}
GATOR_API void gator_cam_job_set_dependencies(uint32_t view, uint32_t job, uint64_t time,
	uint32_t primary_dependency, size_t count, const uint32_t *dependencies) {}
GATOR_API void gator_cam_job_stop(uint32_t view, uint32_t job, uint64_t time) {}
// clang-format on

#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
}
#endif

#endif
