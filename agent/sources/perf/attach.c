#include "agent/sources/perf/attach.h"

#include <poll.h>
#include <sys/ioctl.h>

#include "agent/system/descriptors.h"
#include "protocol/base/clock.h"

#define SEARCH_INTERVAL_NS (100 * NS_PER_MS)
/* Threads born during a pass need another, unless they inherited the events. */
#define MAX_PASSES 16
#define MAX_SEARCHES 3

static int add_event(struct perf *perf, struct perf_event_attr attributes, pid_t tid,
		     struct core *core, enum ring_role role)
{
	// A command that is held back is still a copy of the daemon, whose samples nobody wants.
	attributes.disabled = attributes.enable_on_exec =
		role == RING_SAMPLES && !perf->armed && tid == perf->context->command_pid;
	AUTO_CLOSE int fd = event_open(&attributes, tid, (int)core->cpu);
	if (fd >= 0 && descriptors_run_short(fd))
		return EMFILE;
	struct open_event event = { .fd = fd, .ring = &core->rings[role] };
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, event.ring->watch.fd) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &event.id) < 0)
		return errno;
	if (!map_put(&perf->attachments, event.id, perf->attachment_count) ||
	    !vector_append(&perf->events, event))
		return ENOMEM;
	fd_take(&fd);
	return 0;
}

/** A @p tid of -1 is every thread. Returns 0 or an errno value. */
static int attach(struct perf *perf, pid_t tid)
{
	perf->attachment_count++;
	int errnum = 0;
	vector_for_each(core, &perf->cores) {
		if (!errnum)
			errnum = add_event(perf, event_for_tasks(&perf->plan), tid, core,
					   RING_TASKS);
	}
	vector_for_each(core, &perf->cores) {
		if (!errnum && perf->plan.period_ns)
			errnum = add_event(perf, event_for_samples(&perf->plan), tid, core,
					   RING_SAMPLES);
	}
	return errnum;
}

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
				     "process %d (%s) is not sampled in full: %s", process->pid,
				     process->task.name, cause);
	return NULL;
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

/** Attaches to the followed threads that are new, and lists the processes that had any. */
static struct error *attach_pass(struct perf *perf, pid_list *changed)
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
		int errnum = attach(perf, thread->tid);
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

/** Attaches to the known processes' threads, until no more appear. */
static struct error *attach_threads(struct perf *perf)
{
	AUTO(vector_deinit) pid_list changed = { 0 };
	for (int pass = 0; pass < MAX_PASSES; pass++) {
		TRY(attach_pass(perf, &changed));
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
		TRY(attach_threads(perf));
		if (perf->events.count == count)
			break;
	}
	return NULL;
}

struct error *attach_begin(struct perf *perf)
{
	struct source_context *context = perf->context;
	const struct settings *settings = context->settings;
	if (!perf->plan.whole_board)
		return settings->pids.count || settings->process ||
				       settings_sees_everything(settings)
			       ? attach_processes(perf)
			       : attach_threads(perf);
	int errnum = attach(perf, -1);
	if (errnum)
		return error_from_errno(errnum, "cannot start sampling");
	tasks_watch_everything(context->tasks);
	return tasks_resynchronize(context->tasks, context->start_ns);
}

static void close_event(struct perf *perf, struct open_event *event)
{
	event->ring->counted_losses += event_read_losses(&perf->plan, event->fd);
	fd_close(&event->fd);
}

/** An event hangs up once its thread and all that inherited it have exited. */
static void close_finished_events(struct perf *perf)
{
	size_t kept = 0;
	vector_for_each(event, &perf->events) {
		struct pollfd state = { .fd = event->fd };
		if (poll(&state, 1, 0) > 0 && state.revents & POLLHUP) {
			close_event(perf, event);
			map_remove(&perf->attachments, event->id);
		} else {
			perf->events.items[kept++] = *event;
		}
	}
	perf->events.count = kept;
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
		close_finished_events(perf);
	return NULL;
}

void attach_end(struct perf *perf)
{
	vector_for_each(event, &perf->events)
		ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
	vector_for_each(event, &perf->events)
		close_event(perf, event);
	perf->events.count = 0;
}
