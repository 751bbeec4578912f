#include "agent/sources/annotate/bells.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "agent/sources/annotate/shared_memory.h"
#include "agent/system/proc.h"
#include "annotate/gharial_abi.h"

/** How /proc shows a bell, in a memory map and as the target of a link. */
#define BELL_PATH "/memfd:" GHARIAL_BELL_NAME " (deleted)"

/* A process has a bell for each copy of the library. These bound what it can make us do. */
#define MAX_BELLS 256
#define MAX_DESCRIPTORS 65536

/** Rings what a link in /proc leads to, if that is a bell. */
static bool ring_through_link(int folder_fd, const char *link)
{
	char target[sizeof(BELL_PATH)];
	ssize_t size = readlinkat(folder_fd, link, target, sizeof(target));
	if (size != sizeof(target) - 1 || memcmp(target, BELL_PATH, (size_t)size) != 0)
		return false;

	struct shared_memory memory;
	AUTO_CLOSE int fd = openat(folder_fd, link, O_PATH | O_CLOEXEC);
	if (fd < 0 || !shared_memory_init(&memory, fd, sizeof(struct gharial_bell)))
		return false;
	// Acquire pairs with the program's release. Before that, it has not looked for us yet.
	struct gharial_bell *bell = memory.start;
	if (__atomic_load_n(&bell->magic, __ATOMIC_ACQUIRE) == GHARIAL_BELL_MAGIC)
		__atomic_add_fetch(&bell->count, 1, __ATOMIC_SEQ_CST);
	shared_memory_deinit(&memory);
	return true;
}

/** This takes privilege, but works even if the program has closed the descriptor. */
static bool ring_through_mapping(pid_t pid, const char *map_line)
{
	char *after, link[80];
	unsigned long long start = strtoull(map_line, &after, 16);
	unsigned long long end = strtoull(after + 1, NULL, 16);
	snprintf(link, sizeof(link), "/proc/%d/map_files/%llx-%llx", pid, start, end);
	return ring_through_link(AT_FDCWD, link);
}

static void ring_through_descriptors(pid_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	DIR *folder = opendir(path);
	if (!folder)
		return;
	const struct dirent *entry;
	for (int i = 0; i < MAX_DESCRIPTORS && (entry = readdir(folder)); i++)
		ring_through_link(dirfd(folder), entry->d_name);
	closedir(folder);
}

static void ring_process(pid_t pid, const char *maps)
{
	const char *found = maps;
	for (int i = 0; i < MAX_BELLS && (found = strstr(found, BELL_PATH "\n")); i++, found++) {
		const char *newline = memrchr(maps, '\n', (size_t)(found - maps));
		if (!ring_through_mapping(pid, newline ? newline + 1 : maps)) {
			ring_through_descriptors(pid);
			return;
		}
	}
}

/** A first thread that has exited shows neither mappings nor descriptors, but the others do. */
static struct error *ring_through_threads(pid_t pid, struct buffer *maps)
{
	AUTO(vector_deinit) pid_list tids = { 0 };
	if (!proc_list_threads(pid, &tids))
		return error_no_memory();
	vector_for_each(tid, &tids) {
		if (*tid != pid && proc_read_maps(*tid, maps)) {
			ring_process(*tid, (const char *)maps->data);
			break;
		}
	}
	return NULL;
}

struct error *bells_ring_all(void)
{
	AUTO(vector_deinit) pid_list pids = { 0 };
	AUTO(buffer_deinit) struct buffer maps = { 0 };
	if (!proc_list_processes(&pids))
		return error_no_memory();
	vector_for_each(pid, &pids) {
		if (proc_read_maps(*pid, &maps))
			ring_process(*pid, (const char *)maps.data);
		else
			TRY(ring_through_threads(*pid, &maps));
	}
	return NULL;
}
