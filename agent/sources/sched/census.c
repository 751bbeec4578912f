#include "agent/sources/sched/census.h"

#include <fcntl.h>
#include <stdio.h>

#include "agent/sources/sched/feeds.h"
#include "protocol/base/clock.h"

/* The rings are not read meanwhile. */
#define MAX_PROBES 256

/** Reads fields of proc_pid_stat(5). A name can hold anything, even line feeds. */
static bool read_stat(struct thread *thread)
{
	enum {
		STATE_FIELD = 3,
		USER_TIME_FIELD = 14,
		SYSTEM_TIME_FIELD = 15,
		CORE_FIELD = 39
	};
	char path[64], text[1024];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", thread->process->pid, thread->tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);
	text[MAX(size, 0)] = '\0';
	char *rest = strrchr(text, ')');
	strsep(&rest, " ");

	struct thread_schedule *schedule = &thread->schedule;
	schedule->probed_ticks = 0;
	for (int field = STATE_FIELD; rest; field++) {
		const char *value = strsep(&rest, " ");
		if (field == STATE_FIELD) {
			schedule->probed_state = *value;
		} else if (field == USER_TIME_FIELD || field == SYSTEM_TIME_FIELD) {
			schedule->probed_ticks += strtoull(value, NULL, 10);
		} else if (field == CORE_FIELD) {
			schedule->cpu = (uint32_t)strtoul(value, NULL, 10) % SCHED_MAX_CORES;
			return true;
		}
	}
	return false;
}

static void probe(struct thread *thread)
{
	if (!read_stat(thread))
		thread->schedule.probed_state = '?';
	thread->schedule.probed_ns = clock_now_ns();
}

void census_recall_sleep(struct tracker *tracker, struct thread *thread, uint64_t time_ns)
{
	const struct thread_schedule *schedule = &thread->schedule;
	if (!schedule->probed_ns || schedule->probed_ns > time_ns ||
	    !strchr("SDITtP", schedule->probed_state))
		return;
	enum run_state state = schedule->probed_state == 'D' ? RUN_IO : RUN_SLEEPING;
	tracker_state(tracker, thread, tracker->reach == REACH_TRACEPOINTS ? state : RUN_WAITING,
		      schedule->cpu);
}

/** /proc has one letter for a thread on a core and one in its queue. */
static void settle_ready(struct tracker *tracker, struct thread *thread)
{
	const struct thread_schedule *schedule = &thread->schedule;
	uint32_t cpu = schedule->cpu;
	if (tracker->reach != REACH_THREADS) {
		const struct core_state *core = tracker_core(tracker, cpu);
		if (core && core->who.kind != WHO_UNKNOWN)
			tracker_state(tracker, thread,
				      tracker->reach == REACH_CORES ? RUN_WAITING : RUN_RUNNABLE,
				      cpu);
		return;
	}
	uint64_t ticks = schedule->probed_ticks;
	probe(thread);
	if (schedule->probed_ticks > ticks + 1) // One may have come since the last happening.
		tracker_state(tracker, thread, RUN_RUNNING, cpu);
}

void census_take(struct tracker *tracker, const thread_list *threads, uint64_t until_ns)
{
	size_t probes = 0;
	vector_for_each(item, threads) {
		struct thread *thread = *item;
		const struct thread_schedule *schedule = &thread->schedule;
		if (!tracker_follows(tracker, thread) || schedule->state != RUN_UNKNOWN ||
		    (tracker->reach == REACH_THREADS &&
		     (!schedule->switches_ns || schedule->switches_ns == FEEDS_REFUSED)))
			continue;
		if (!schedule->probed_ns && probes++ < MAX_PROBES)
			probe(thread);
		if (!schedule->probed_ns || schedule->probed_ns > until_ns)
			continue;
		if (schedule->probed_state == 'R')
			settle_ready(tracker, thread);
		else
			census_recall_sleep(tracker, thread, until_ns);
	}
}
