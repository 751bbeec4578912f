/*
 * A core behind a GDB server. Between these calls it runs, unless it has stopped of itself. A call
 * that gives false has put the reason into `remote.problem`.
 */
#pragma once

#include "annotate/feeders/gdb/description.h"
#include "annotate/feeders/gdb/remote.h"

struct probe {
	struct remote remote;
	struct register_place pc;
	bool reads_all_registers; // the server lacks the packet p
	bool owes_resume;	  // we have halted the core, or may have
	bool may_have_trapped;	  // it was found halted, as at a breakpoint, and was resumed
	uint64_t first_pc;
};

/**
 * Takes over the connected socket @p fd, finds the program counter and reads it once. If the server
 * describes no registers, the wish must have a number, and each is taken to have @p word_size
 * bytes.
 */
bool probe_attach(struct probe *probe, int fd, struct register_wish wish, size_t word_size);

/** Resumes the core if we halted it, and closes the connection. */
void probe_detach(struct probe *probe);

/** Halts the core, reads its program counter and resumes it. */
bool probe_sample(struct probe *probe, uint64_t *pc);

/** Lets the core run until @p deadline_ns, or until a signal that @p mask lets in. */
bool probe_wait(struct probe *probe, uint64_t deadline_ns, const sigset_t *mask);
