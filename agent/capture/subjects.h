/* The running processes that a capture was pointed at by their ids. All zeros has none. */
#pragma once

#include "agent/tasks/tasks.h"

struct subject {
	pid_t pid;
	uint64_t start_ticks;
};

struct subjects {
	VECTOR(struct subject) list;
};

void subjects_deinit(struct subjects *subjects);

/** Follows the process that has, or has a thread with, this id. */
struct error *subjects_add(struct subjects *subjects, struct tasks *tasks, pid_t id);

/** Whether any of them is still running. */
bool subjects_remain(struct subjects *subjects);
