/*
 * renamer SECONDS [--wait]
 *
 * Has a second thread, called "early-worker", from the start. That works for SECONDS of CPU time,
 * renames itself "late-worker" and works as long again. Then the main thread does the same, taking
 * the name "renamed", which is also the process's.
 */
#include <err.h>
#include <pthread.h>

#include "workload.h"

static pthread_barrier_t start;
static uint64_t duration_ns;

static DISTINCT void before_rename(void)
{
	SPIN_FOR(duration_ns);
}

static DISTINCT void after_rename(void)
{
	SPIN_FOR(duration_ns);
}

static void work_and_rename(const char *name)
{
	before_rename();
	pthread_setname_np(pthread_self(), name);
	after_rename();
}

static void *run_worker(void *unused)
{
	pthread_barrier_wait(&start);
	work_and_rename("late-worker");
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t worker;
	pthread_barrier_init(&start, NULL, 2);
	block_go();
	if (pthread_create(&worker, NULL, run_worker, NULL) != 0)
		errx(1, "cannot start a thread");
	pthread_setname_np(worker, "early-worker");

	duration_ns = start_workload(argc, argv);
	pthread_barrier_wait(&start);
	pthread_join(worker, NULL);
	work_and_rename("renamed");
	return 0;
}
