#include "agent/sources/sched/feeds.h"

#include "agent/encode/recorder.h"
#include "agent/system/release.h"
#include "protocol/base/clock.h"

/* At 100,000 switches a second on one core, these last for about 30 and 25 ms. */
#define TRACEPOINT_RING_SIZE (512 * KIB)
#define SWITCH_RING_SIZE (128 * KIB)

static void close_all(struct feeds *feeds)
{
	vector_for_each(feed, &feeds->all) {
		feed_deinit(*feed);
		free(*feed);
	}
	feeds->all.count = 0;
}

static void release_tracepoints(struct feeds *feeds)
{
	AUTO(vector_deinit) VECTOR(int) fds = { 0 };
	vector_for_each(item, &feeds->all) {
		struct feed *feed = *item;
		while (feed->events.count &&
		       vector_append(&fds, feed->events.items[feed->events.count - 1]))
			feed->events.count--;
	}
	release_in_background(fds.items, fds.count);
}

void feeds_deinit(struct feeds *feeds)
{
	if (feeds->plan.reach == REACH_TRACEPOINTS)
		release_tracepoints(feeds);
	close_all(feeds);
	vector_deinit(&feeds->all);
	free(feeds->scratch);
}

struct feed *feeds_find(const struct feeds *feeds, uint32_t cpu)
{
	vector_for_each(feed, &feeds->all) {
		if ((*feed)->cpu == cpu)
			return *feed;
	}
	return NULL;
}

static int add_feed(struct feeds *feeds, uint32_t cpu)
{
	if (cpu >= SCHED_MAX_CORES)
		return ERANGE;
	AUTO_FREE struct feed *feed = malloc(sizeof(*feed));
	if (!feed || !vector_reserve(&feeds->all, feeds->all.count + 1))
		return ENOMEM;
	int errnum = feed_init(feed, feeds->context, &feeds->plan, cpu, feeds->ring_size,
			       feeds->scratch);
	if (!errnum)
		feeds->all.items[feeds->all.count++] = TAKE(feed);
	return errnum;
}

static int open_rings(struct feeds *feeds)
{
	vector_for_each(cpu, &feeds->context->cores) {
		int errnum = add_feed(feeds, *cpu);
		if (errnum) {
			close_all(feeds);
			return errnum;
		}
	}
	return 0;
}

int feeds_open(struct feeds *feeds)
{
	feeds->scratch = malloc(RING_MAX_RECORD_SIZE);
	if (!feeds->scratch)
		return ENOMEM;
	uint32_t page_size = (uint32_t)sysconf(_SC_PAGESIZE);
	size_t wanted =
		feeds->plan.reach == REACH_THREADS ? SWITCH_RING_SIZE : TRACEPOINT_RING_SIZE;
	feeds->ring_size = MAX((uint32_t)wanted, page_size);
	int errnum;
	while ((errnum = open_rings(feeds)) && feeds->ring_size > page_size &&
	       (errnum == EPERM || errnum == ENOMEM))
		feeds->ring_size /= 2;
	vector_for_each(feed, &feeds->all) {
		if (!errnum && feeds->plan.reach != REACH_THREADS)
			errnum = feed_attach(*feed, -1);
		if (errnum == ENODEV) // It has just gone offline.
			errnum = 0;
	}
	return errnum;
}

/** The events of threads outlive a core's absence, so only a new core needs any. */
static int add_core_to_threads(struct feeds *feeds, struct feed *feed)
{
	AUTO(vector_deinit) thread_list threads = { 0 };
	if (!tasks_list_living(feeds->context->tasks, &threads))
		return ENOMEM;
	vector_for_each(item, &threads) {
		uint64_t since_ns = (*item)->schedule.switches_ns;
		int errnum =
			since_ns && since_ns != FEEDS_REFUSED ? feed_attach(feed, (*item)->tid) : 0;
		if (errnum && errnum != ESRCH)
			return errnum;
	}
	return 0;
}

int feeds_add_core(struct feeds *feeds, uint32_t cpu)
{
	bool is_new = !feeds_find(feeds, cpu);
	int errnum = is_new ? add_feed(feeds, cpu) : 0;
	if (errnum)
		return errnum;
	struct feed *feed = feeds_find(feeds, cpu);
	if (feeds->plan.reach == REACH_THREADS)
		return is_new ? add_core_to_threads(feeds, feed) : 0;
	feed_detach(feed, true);
	errnum = feed_attach(feed, -1);
	feed_enable(feed, true);
	return errnum;
}

/** Events on only some cores would tell half of the story, so it gets all or none. */
static int attach_thread(struct feeds *feeds, pid_t tid)
{
	for (size_t i = 0; i < feeds->all.count; i++) {
		int errnum = feed_attach(feeds->all.items[i], tid);
		if (!errnum)
			continue;
		while (i--) {
			struct feed *feed = feeds->all.items[i];
			close(feed->events.items[--feed->events.count]);
		}
		return errnum;
	}
	return 0;
}

void feeds_attach(struct feeds *feeds, const thread_list *threads)
{
	bool has_swept = false;
	vector_for_each(item, threads) {
		struct thread *thread = *item;
		const struct process *process = thread->process;
		if (!process->followed || thread->schedule.switches_ns || !thread->tid ||
		    process->pid == getpid())
			continue;
		for (size_t i = 0; i < feeds->all.count && !has_swept; i++)
			feed_detach(feeds->all.items[i], false);
		has_swept = true;
		int errnum = attach_thread(feeds, thread->tid);
		thread->schedule.switches_ns = errnum ? FEEDS_REFUSED : clock_now_ns();
		if (errnum == EMFILE)
			recorder_add_finding(feeds->context->recorder, "switches-not-recorded",
					     "raise 'ulimit -n' for gatord, or run it as root",
					     "some threads of process %d (%s) have no states: %s",
					     process->pid, process->task.name, strerror(errnum));
	}
}
