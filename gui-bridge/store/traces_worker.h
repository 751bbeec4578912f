/*
 * A child process that applies one trace rule. It has little memory and time, no files and few
 * system calls, so a forged format or regex can cost nothing but its own counter.
 */
#pragma once

#include <sys/types.h>

#include "protocol/base/buffer.h"
#include "protocol/format/trace_records.h"

#define TRACE_MAX_FIELDS_SIZE (64 * KIB)

/** All zeros has no process. */
struct trace_worker {
	pid_t pid;
	int socket;
	clockid_t clock;
	bool is_plain;	 // as for a matcher
	uint64_t cpu_ns; // that it had used at the last look
};

struct trace_answer {
	bool has_value;
	int64_t value;
};

/*
 * These two add the CPU time that it took to @p cpu_ns. An error's message is the cause alone, and
 * the worker must be stopped after one.
 */
struct error *trace_worker_start(struct trace_worker *worker, const struct trace_rule_record *rule,
				 uint64_t *cpu_ns);

/** @p fields is not empty. */
struct error *trace_worker_ask(struct trace_worker *worker, struct bytes fields,
			       struct trace_answer *out, uint64_t *cpu_ns);

void trace_worker_stop(struct trace_worker *worker);
