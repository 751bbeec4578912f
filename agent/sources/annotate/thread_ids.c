#include "agent/sources/annotate/thread_ids.h"

#include <stdio.h>

#include "agent/system/proc.h"
#include "protocol/base/file.h"

/** A false claim must not have us read the status of thousands of threads. */
#define MAX_SEARCHED 64

/** The last number of the line NSpid is the thread's id in its own namespace. 0 if unknown. */
static uint32_t read_own_tid(pid_t pid, pid_t tid, struct buffer *status)
{
	static const char key[] = "\nNSpid:";
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/status", pid, tid);
	if (file_read(path, MIB, status) != 0)
		return 0;
	const uint8_t *at = memmem(status->data, status->size, key, strlen(key));
	if (!at)
		return 0;
	uint32_t number = 0;
	for (at += strlen(key); at < status->data + status->size && *at != '\n'; at++)
		number = *at == '\t' ? 0 : number * 10 + (uint32_t)(*at - '0');
	return number;
}

static pid_t find_in_namespace(pid_t pid, uint32_t own_tid)
{
	AUTO(vector_deinit) pid_list tids = { 0 };
	AUTO(buffer_deinit) struct buffer status = { 0 };
	if (!proc_list_threads(pid, &tids))
		return 0;
	// Threads are listed in order of birth, so their ids rise unless those have wrapped around.
	for (size_t low = 0, high = tids.count, ended = 0; low < high;) {
		size_t middle = low + (high - low) / 2;
		uint32_t found = read_own_tid(pid, tids.items[middle], &status);
		if (found == own_tid)
			return tids.items[middle];
		if (!found) // It has just ended.
			memmove(tids.items + middle, tids.items + middle + 1,
				(--tids.count - middle) * sizeof(pid_t));
		if (found > own_tid)
			high = middle;
		else if (found)
			low = middle + 1;
		else if (++ended < MAX_SEARCHED)
			high--;
		else
			break;
	}
	for (size_t i = tids.count; i-- > 0 && tids.count - i <= MAX_SEARCHED;) {
		if (read_own_tid(pid, tids.items[i], &status) == own_tid)
			return tids.items[i];
	}
	return 0;
}

pid_t thread_id_resolve(pid_t pid, uint32_t own_pid, uint32_t own_tid)
{
	if (own_tid == own_pid)
		return pid;
	if (own_tid == 0 || own_tid > INT32_MAX)
		return 0;
	if (own_pid != (uint32_t)pid)
		return find_in_namespace(pid, own_tid);
	pid_t process = proc_process_of((pid_t)own_tid);
	return process == pid || process == 0 ? (pid_t)own_tid : 0;
}
