/* What the board knows of one life of a process or a thread. tasks.h keeps them. */
#pragma once

#include <sys/types.h>

#include "agent/tasks/address_space.h"

/** Room for a program's whole file name, where the kernel keeps only 15 bytes. */
#define TASK_NAME_SIZE 64

/** What processes and threads have in common. */
struct task {
	uint64_t id;	   // in the capture
	uint64_t start_ns; // 0 if before the capture
	uint64_t end_ns;   // 0 while it lives
	uint64_t named_ns;
	uint64_t stated_in; // the recorder's own: the last epoch that knows its present state
	char name[TASK_NAME_SIZE];
};

struct process {
	struct task task;
	pid_t pid;
	pid_t parent_pid;
	uint64_t birth_ns;
	uint32_t generation;
	bool followed;	     // it belongs in the capture
	bool in_exec;	     // it has not been seen in its new program yet
	uint32_t references; // one for each of its threads, living or not
	uint32_t living_threads;
	struct address_space memory;
	uint64_t mapped_ns;	      // when it last mapped code
	struct image *anonymous_code; // made on first use
};

struct thread {
	struct task task;
	pid_t tid;
	struct process *process;
	struct thread *earlier; // the life that had this tid before, while it is remembered
	bool watched;		// a source has events on it, its own or inherited ones
	uint32_t attachment;	// the perf source's own
};
