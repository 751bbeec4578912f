/*
 * A loop of 100 frames, of which three are slow: number 20 in its own code, 50 on a lock that the
 * thread "loader" holds, and 80 behind the process "rival" on its core. Each frame is a scoped
 * region, a text on a channel, and the time between two markers. At the end it prints a line for
 * each frame: how long that took by its own clock, at least and at most.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "streamline_annotate.h"
#include "workload.h"

#define FRAMES 100
#define STEP_NS 500000
#define DELAY_NS 60000000

static struct {
	sem_t is_held, is_wanted, rival_may_go;
	atomic_bool rival_is_done;
} * shared;
static pthread_mutex_t assets = PTHREAD_MUTEX_INITIALIZER;

static uint64_t now_ns(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static DISTINCT void draw(void)
{
	ANNOTATE_SCOPE("draw");
	SPIN_FOR(STEP_NS);
}

static DISTINCT void between_frames(void)
{
	SPIN_FOR(STEP_NS);
}

static DISTINCT void rebuild_index(void)
{
	SPIN_FOR(DELAY_NS);
}

static DISTINCT void fetch_asset(void)
{
	sem_post(&shared->is_wanted);
	pthread_mutex_lock(&assets);
	pthread_mutex_unlock(&assets);
}

static DISTINCT void *loader(void *unused)
{
	prctl(PR_SET_NAME, "loader");
	pthread_mutex_lock(&assets);
	sem_post(&shared->is_held);
	sem_wait(&shared->is_wanted);
	nanosleep(&(struct timespec){ .tv_nsec = DELAY_NS }, NULL);
	pthread_mutex_unlock(&assets);
	return unused;
}

static DISTINCT void rival(void)
{
	prctl(PR_SET_NAME, "rival");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sem_wait(&shared->rival_may_go);
	SPIN_FOR(DELAY_NS);
	shared->rival_is_done = true;
	_exit(0);
}

/** It never blocks, so all of the rival's work falls while it wants the core. */
static DISTINCT void give_way(void)
{
	sem_post(&shared->rival_may_go);
	while (!shared->rival_is_done)
		sched_yield();
}

static DISTINCT uint64_t frame(int number)
{
	ANNOTATE_SCOPE("frame");
	uint64_t start_ns = now_ns();
	draw();
	if (number == 20)
		rebuild_index();
	else if (number == 50)
		fetch_asset();
	else if (number == 80)
		give_way();
	return now_ns() - start_ns;
}

static void stay_on_this_core(void)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET((size_t)sched_getcpu(), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

int main(void)
{
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (shared == MAP_FAILED)
		return 1;
	sem_init(&shared->is_held, 0, 0);
	sem_init(&shared->is_wanted, 0, 0);
	sem_init(&shared->rival_may_go, 1, 0);
	stay_on_this_core();
	pid_t child = fork();
	if (!child)
		rival();
	pthread_t thread;
	if (child < 0 || pthread_create(&thread, NULL, loader, NULL) != 0)
		return 1;
	sem_wait(&shared->is_held);

	ANNOTATE_SETUP;
	unsigned long long inside_ns[FRAMES], outside_ns[FRAMES];
	for (int i = 0; i < FRAMES; i++) {
		ANNOTATE_MARKER_STR("vsync");
		ANNOTATE_CHANNEL(1, "busy");
		uint64_t start_ns = now_ns();
		inside_ns[i] = frame(i + 1);
		outside_ns[i] = now_ns() - start_ns;
		ANNOTATE_CHANNEL_END(1);
		ANNOTATE_MARKER_STR("shown");
		between_frames();
	}
	for (int i = 0; i < FRAMES; i++)
		printf("%llu %llu\n", inside_ns[i], outside_ns[i]);
	pthread_join(thread, NULL);
	waitpid(child, NULL, 0);
	return 0;
}
