/*
 * What markers cost, in the CPU time of the threads that set them:
 *
 *     marker_cost bursts THREADS BURSTS COUNT    prints nanoseconds per call
 *     marker_cost pace RATE MILLISECONDS         prints how many it set, and in how many ns
 *     marker_cost images COUNT                   one of the largest a second, full of noise
 */
#include <pthread.h>
#include <unistd.h>

#include "steps.h"
#include "streamline_annotate.h"

#define MAX_THREADS 16

/** Lets a daemon empty the rings, since a marker that is dropped has another cost. */
#define PAUSE_US 10000

/** As many of these markers as a thread's ring holds. */
#define FIRST_LAP 131072

struct cost {
	uint64_t ns, calls;
};

struct runner {
	pthread_t thread;
	struct cost first_lap, later, clock;
};

static long thread_count, burst_count, burst_size;
static pthread_barrier_t starting_line;

/** Aligned, since a loop that crosses a cache line by chance would add a cycle of its own. */
static DISTINCT __attribute__((aligned(64))) void set_markers(long count)
{
	for (long i = 0; i < count; i++)
		ANNOTATE_MARKER_STR("frame");
}

static DISTINCT void read_clock(long count)
{
	struct timespec now;
	for (long i = 0; i < count; i++)
		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
}

static void add_cost(struct cost *cost, void (*action)(long count), long count)
{
	pthread_barrier_wait(&starting_line);
	uint64_t start_ns = thread_cpu_ns();
	action(count);
	cost->ns += thread_cpu_ns() - start_ns;
	cost->calls += (uint64_t)count;
}

static void *run_bursts(void *argument)
{
	struct runner *runner = argument;
	set_markers(1);
	usleep(20 * PAUSE_US); // for the daemon to take the ring, and say what it can do
	for (long i = 0; i < burst_count; i++) {
		add_cost(i * burst_size < FIRST_LAP ? &runner->first_lap : &runner->later,
			 set_markers, burst_size);
		usleep((unsigned)(PAUSE_US * thread_count));
		add_cost(&runner->clock, read_clock, 20000);
	}
	return NULL;
}

static double share_of_mean(struct cost cost)
{
	return (double)cost.ns / (double)cost.calls / (double)thread_count;
}

static void step_bursts(char **arguments)
{
	static struct runner runners[MAX_THREADS];
	thread_count = number(arguments[0]);
	burst_count = number(arguments[1]);
	burst_size = number(arguments[2]);
	check(thread_count <= MAX_THREADS && (burst_count - 1) * burst_size >= FIRST_LAP, "sizes");
	pthread_barrier_init(&starting_line, NULL, (unsigned)thread_count);
	for (long i = 0; i < thread_count; i++)
		check(!pthread_create(&runners[i].thread, NULL, run_bursts, &runners[i]),
		      "a thread");

	double first_lap = 0, later = 0, clock = 0;
	for (long i = 0; i < thread_count; i++) {
		pthread_join(runners[i].thread, NULL);
		first_lap += share_of_mean(runners[i].first_lap);
		later += share_of_mean(runners[i].later);
		clock += share_of_mean(runners[i].clock);
	}
	printf("first_lap %f\nmarker %f\nclock %f\nsent %ld\n", first_lap, later, clock,
	       thread_count * (burst_count * burst_size + 1));
}

static void step_pace(char **arguments)
{
	long per_ms = number(arguments[0]) / 1000, duration_ms = number(arguments[1]);
	uint64_t start_ns = gator_get_time();
	for (long ms = 1; ms <= duration_ms; ms++) {
		set_markers(per_ms);
		int64_t ahead_ns = ms * INT64_C(1000000) - (int64_t)(gator_get_time() - start_ns);
		if (ahead_ns > 0)
			usleep((unsigned)(ahead_ns / 1000));
	}
	printf("sent %ld\nelapsed %.0f\n", per_ms * duration_ms,
	       (double)(gator_get_time() - start_ns));
}

static void step_images(char **arguments)
{
	static uint64_t pixels[(16 << 20) / sizeof(uint64_t)];
	uint64_t noise = 1;
	long count = number(arguments[0]);
	for (long image = 0; image < count; image++) {
		uint64_t start_ns = gator_get_time();
		for (size_t i = 0; i < sizeof(pixels) / sizeof(*pixels); i++) {
			noise = noise * UINT64_C(6364136223846793005) + 1;
			pixels[i] = noise ^ noise >> 32;
		}
		ANNOTATE_VISUAL(pixels, sizeof(pixels), "noise");
		uint64_t spent_us = (gator_get_time() - start_ns) / 1000;
		if (spent_us < 1000000)
			usleep((unsigned)(1000000 - spent_us));
	}
	printf("sent %ld\n", count);
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ "bursts", 3, step_bursts },
		{ "pace", 2, step_pace },
		{ "images", 1, step_images },
		{ NULL, 0, NULL },
	};
	(void)argc;
	ANNOTATE_SETUP;
	run_steps(steps, argv + 1);
	return 0;
}
