#include "agent/capture/subjects.h"

void subjects_deinit(struct subjects *subjects)
{
	vector_deinit(&subjects->list);
}

struct error *subjects_add(struct subjects *subjects, struct tasks *tasks, pid_t id)
{
	pid_t pid = proc_process_of(id);
	struct process *process = pid ? tasks_scan(tasks, pid) : NULL;
	struct proc_stat stat;
	if (!process || !proc_read_stat(pid, pid, &stat))
		return error_create(ERROR_NOT_FOUND,
				    "no process has the id %d; check it with ps where gatord runs",
				    id);
	tasks_follow(tasks, process);
	return vector_append(&subjects->list, ((struct subject){ pid, stat.start_ticks }))
		       ? NULL
		       : error_no_memory();
}

static bool is_running(const struct subject *subject)
{
	struct proc_stat stat;
	return proc_read_stat(subject->pid, subject->pid, &stat) &&
	       stat.start_ticks == subject->start_ticks && (!stat.ended || stat.thread_count > 1);
}

bool subjects_remain(struct subjects *subjects)
{
	while (subjects->list.count && !is_running(&subjects->list.items[subjects->list.count - 1]))
		subjects->list.count--;
	return subjects->list.count != 0;
}
