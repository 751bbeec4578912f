/*
 * thread_relay
 *
 * Prints "ready", and keeps eight chains of threads going: each naps, starts its successor and
 * exits. So a profiler that attaches always races with births. At SIGUSR1 the threads of the moment
 * each spend 100 ms of CPU time in last_leg(), and the program ends.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "workload.h"

enum {
	CHAINS = 8
};

static atomic_bool finishing;
static sem_t finished;

static DISTINCT void last_leg(void)
{
	SPIN_FOR(100000000);
}

static void start_leg(void);

static void *leg(void *unused)
{
	usleep(2000);
	if (finishing) {
		last_leg();
		sem_post(&finished);
	} else {
		start_leg();
	}
	return unused;
}

static void start_leg(void)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, leg, NULL) != 0)
		abort();
	pthread_detach(thread);
}

int main(void)
{
	block_go();
	sem_init(&finished, 0, 0);
	for (int i = 0; i < CHAINS; i++)
		start_leg();
	wait_for_go();
	finishing = true;
	for (int i = 0; i < CHAINS; i++)
		sem_wait(&finished);
	return 0;
}
