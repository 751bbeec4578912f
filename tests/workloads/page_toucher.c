/*
 * page_toucher PAGES [--wait]
 *
 * Takes one page fault on each of so many pages. With --wait it then keeps them until SIGUSR1.
 */
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: page_toucher PAGES [--wait]");
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	size_t size = strtoul(argv[1], NULL, 10) * page_size;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		err(1, "cannot map %zu bytes", size);
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page_size)
		((volatile char *)pages)[offset] = 1;
	if (argc > 2)
		wait_for_go();
	return 0;
}
