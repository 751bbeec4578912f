/* Finding a thread by its name. */
#pragma once

#include "agent/tasks/tasks.h"

/**
 * A thread of this name in a process that the capture follows, which began before @p before_ns. It
 * may have ended a few seconds ago. NULL if there is none.
 */
const struct thread *tasks_search_followed(const struct tasks *tasks, const char *name,
					   uint64_t before_ns);
