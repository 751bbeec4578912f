#include "agent/sources/perf/attach.h"

#include "agent/sources/perf/events.h"
#include "protocol/base/clock.h"

#define SEARCH_INTERVAL_NS (100 * NS_PER_MS)
/* Threads born during a pass need another, unless they inherited the events. */
#define MAX_PASSES 16
#define MAX_SEARCHES 3

static bool was_asked_for(const struct source_context *context, pid_t pid)
{
	vector_for_each(asked, &context->settings->pids) {
		if (*asked == pid)
			return true;
	}
	return pid == context->command_pid;
}

static struct error *explain_refusal(struct perf *perf, const struct process *process, int errnum)
{
	struct source_context *context = perf->context;
	bool forbidden = errnum == EACCES || errnum == EPERM;
	const char *cause = forbidden ? "it has another user or more privileges" : strerror(errnum);
	const char *remedy = forbidden ? "run gatord as root"
			     : errnum == EMFILE
				     ? "raise 'ulimit -n' for gatord, or record the whole system"
				     : "record the whole system";
	if (forbidden && !perf->armed && was_asked_for(context, process->pid))
		return error_create(ERROR_FAILED, "cannot sample process %d (%s): %s; %s",
				    process->pid, process->task.name, cause, remedy);
	if (!forbidden || !settings_sees_everything(context->settings))
		recorder_add_finding(context->recorder, "process-not-sampled", remedy,
				     "process %d (%s) is not sampled or counted in full: %s",
				     process->pid, process->task.name, cause);
	return NULL;
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

/** Attaches to the followed threads that are new, and lists the processes that had any. */
static struct error *attach_pass(struct perf *perf, bool is_counted, pid_list *changed)
{
	AUTO(vector_deinit) thread_list threads = { 0 };
	if (!tasks_list_living(perf->context->tasks, &threads))
		return error_no_memory();
	changed->count = 0;
	vector_for_each(item, &threads) {
		struct thread *thread = *item;
		if (!thread->process->followed || thread->watched || thread->attachment ||
		    !thread->tid || thread->process->pid == getpid())
			continue;
		int errnum = events_open_thread(perf, thread->tid, is_counted);
		thread->attachment = perf->attachment_count;
		thread->watched = !errnum;
		if (errnum && errnum != ESRCH)
			TRY(explain_refusal(perf, thread->process, errnum));
		if ((!errnum || errnum == ESRCH) && !vector_append(changed, thread->process->pid))
			return error_no_memory();
	}
	vector_sort(changed, compare_pids);
	return NULL;
}

/**
 * Attaches to the known processes' threads, until no more appear. Those that appear meanwhile may
 * have inherited events already. Their second set can be told from the first in samples, but not in
 * counts, so it is not counted.
 */
static struct error *attach_threads(struct perf *perf, bool is_first)
{
	AUTO(vector_deinit) pid_list changed = { 0 };
	for (int pass = 0; pass < MAX_PASSES; pass++) {
		TRY(attach_pass(perf, is_first && !pass, &changed));
		if (!changed.count)
			break;
		// This also finds what they mapped before their events were enabled.
		for (size_t i = 0; i < changed.count; i++) {
			if (i == 0 || changed.items[i] != changed.items[i - 1])
				tasks_scan(perf->context->tasks, changed.items[i]);
		}
	}
	return NULL;
}

/** The same for processes. */
static struct error *attach_processes(struct perf *perf)
{
	for (int search = 0; search < MAX_SEARCHES; search++) {
		size_t count = perf->events.count;
		TRY(tasks_scan_all(perf->context->tasks));
		TRY(attach_threads(perf, !search));
		if (perf->events.count == count)
			break;
	}
	return NULL;
}

struct error *attach_begin(struct perf *perf)
{
	struct source_context *context = perf->context;
	const struct settings *settings = context->settings;
	TRY(events_open_uncore(perf));
	if (!perf->plan.whole_board)
		return settings->pids.count || settings->process ||
				       settings_sees_everything(settings)
			       ? attach_processes(perf)
			       : attach_threads(perf, true);
	vector_for_each(core, &perf->cores) {
		if (core->is_online)
			TRY(events_open_core(perf, core));
	}
	tasks_watch_everything(context->tasks);
	return tasks_resynchronize(context->tasks, context->start_ns);
}

/** The kernel takes the events off a process that execs a set-id program, and calls it an exit. */
static bool find_detached(struct perf *perf)
{
	struct tasks *tasks = perf->context->tasks;
	bool found = false;
	vector_for_each(pid, &perf->exited) {
		struct process *process =
			tasks_is_alive(tasks, *pid) ? NULL : tasks_scan(tasks, *pid);
		if (process)
			tasks_follow(tasks, process);
		found |= process != NULL;
	}
	perf->exited.count = 0;
	return found;
}

struct error *attach_search(struct perf *perf, uint64_t now_ns)
{
	if (perf->plan.whole_board || now_ns < perf->next_search_ns)
		return NULL;
	perf->next_search_ns = now_ns + SEARCH_INTERVAL_NS;
	const struct settings *settings = perf->context->settings;
	if (!find_detached(perf) && !settings->process && !settings_sees_everything(settings))
		return NULL;
	size_t count = perf->events.count;
	TRY(attach_processes(perf));
	if (perf->events.count > count)
		events_close_finished(perf);
	return NULL;
}
