#include "agent/tasks/search.h"

#include "agent/tasks/table.h"

const struct thread *tasks_search_followed(const struct tasks *tasks, const char *name,
					   uint64_t before_ns)
{
	map_for_each(entry, &tasks->threads) {
		const struct thread *thread = map_entry_pointer(entry);
		if (thread->process->followed && thread->task.start_ns < before_ns &&
		    !strcmp(thread->task.name, name))
			return thread;
	}
	return NULL;
}
