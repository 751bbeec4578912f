/*
 * sized_writes THREADS COUNT [--wait]
 *
 * Each of THREADS threads makes COUNT calls of pwrite() to /dev/null, of 1, 2, ... COUNT bytes.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "workload.h"

#define MAX_THREADS 16

static size_t count;

static void *write_all(void *unused)
{
	char *bytes = calloc(1, count + 1);
	int fd = open("/dev/null", O_WRONLY);
	for (size_t size = 1; size <= count; size++) {
		if (pwrite(fd, bytes, size, 0) < 0)
			err(1, "cannot write to /dev/null");
	}
	free(bytes);
	return unused;
}

int main(int argc, char **argv)
{
	size_t thread_count = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
	if (!thread_count || thread_count > MAX_THREADS)
		errx(2, "usage: sized_writes THREADS COUNT [--wait]");
	count = strtoul(argv[2], NULL, 10);
	if (argc > 3)
		wait_for_go();
	pthread_t threads[MAX_THREADS];
	for (size_t i = 0; i < thread_count; i++) {
		if (pthread_create(&threads[i], NULL, write_all, NULL))
			errx(1, "cannot start a thread");
	}
	for (size_t i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
