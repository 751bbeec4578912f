/*
 * zero_reader SECONDS [--wait]
 *
 * Spends SECONDS of CPU time in the kernel, reading /dev/zero under main > fetch > read_zeros.
 */
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

#include "workload.h"

static DISTINCT void read_zeros(int fd)
{
	static char zeros[4 << 20];
	if (read(fd, zeros, sizeof(zeros)) < 0)
		err(1, "cannot read /dev/zero");
}

static DISTINCT void fetch(int fd, uint64_t duration_ns)
{
	for (uint64_t end_ns = thread_cpu_ns() + duration_ns; thread_cpu_ns() < end_ns;)
		read_zeros(fd);
}

int main(int argc, char **argv)
{
	fetch(open("/dev/zero", O_RDONLY), start_workload(argc, argv));
	return 0;
}
