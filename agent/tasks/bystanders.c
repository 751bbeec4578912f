/* Threads that are only named. No source reports their ends, so a new name is a new life. */
#include <stdio.h>

#include "agent/tasks/table.h"

static uint64_t key_of(pid_t id, const char *name)
{
	return hash_bytes(bytes_from_string(name)) + (uint64_t)id;
}

/** A zeroed entry of @p map, or NULL without memory. */
static void *add_entry(struct tasks *tasks, struct map *map, uint64_t key, size_t size)
{
	void *entry = calloc(1, size);
	if (entry && map_put_pointer(map, key, entry))
		return entry;
	free(entry);
	tasks->failed = true;
	return NULL;
}

static struct process *find_process(struct tasks *tasks, pid_t pid, pid_t tid, const char *name)
{
	struct proc_stat stat;
	if (!pid && tid)
		pid = proc_process_of(tid);
	if (pid && pid != tid && proc_read_stat(pid, pid, &stat))
		name = stat.name;
	uint64_t key = key_of(pid, name);
	struct process *process = map_get_pointer(&tasks->bystanders_processes, key);
	if (process)
		return process;
	process = add_entry(tasks, &tasks->bystanders_processes, key, sizeof(*process));
	if (process) {
		process->task.id = ++tasks->last_process_id;
		process->pid = pid;
		snprintf(process->task.name, sizeof(process->task.name), "%s", name);
	}
	return process;
}

struct thread *tasks_bystander(struct tasks *tasks, pid_t pid, pid_t tid, const char *name)
{
	uint64_t key = key_of(tid, name);
	struct thread *thread = map_get_pointer(&tasks->bystanders, key);
	if (thread)
		return thread;
	struct proc_stat stat;
	if (!name[0] && tid && proc_read_stat(tid, tid, &stat))
		name = stat.name;
	struct process *process = find_process(tasks, pid, tid, name);
	thread = process ? add_entry(tasks, &tasks->bystanders, key, sizeof(*thread)) : NULL;
	if (thread) {
		*thread = (struct thread){ .task.id = ++tasks->last_thread_id,
					   .tid = tid,
					   .process = process };
		snprintf(thread->task.name, sizeof(thread->task.name), "%s", name);
	}
	return thread;
}

static void free_entries(struct map *map)
{
	map_for_each(entry, map)
		free(map_entry_pointer(entry));
	map_deinit(map);
}

void table_forget_bystanders(struct tasks *tasks)
{
	free_entries(&tasks->bystanders);
	free_entries(&tasks->bystanders_processes);
}
