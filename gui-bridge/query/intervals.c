#include "gui-bridge/query/intervals.h"

struct time_range intervals_range(const struct selection *selection)
{
	const struct store *store = selection->store;
	if (!store->sched.first_ns)
		return (struct time_range){ 0 };
	uint64_t end_ns = store_sched_end_ns(store);
	return (struct time_range){ MAX(selection->first_ns, store->sched.first_ns),
				    selection->last_ns < end_ns ? selection->last_ns + 1 : end_ns };
}

bool intervals_have_wakeups(const struct store *store)
{
	return properties_contain(&store->header, SCHEDULER_KEY, SCHEDULER_TRACEPOINTS);
}

bool intervals_have_preemption(const struct store *store)
{
	return !properties_contain(&store->header, SCHEDULER_KEY, SCHEDULER_BARE_SWITCHES);
}

const char *run_state_name(enum run_state state)
{
	static const char *const names[RUN_STATES] = {
		[RUN_UNKNOWN] = "unknown",   [RUN_RUNNING] = "running", [RUN_RUNNABLE] = "runnable",
		[RUN_SLEEPING] = "sleeping", [RUN_IO] = "io",		[RUN_WAITING] = "waiting",
		[RUN_DEAD] = "dead",
	};
	return names[state];
}

/** The cursor's entry within @p rest, which it leaves. Entries that take no time are skipped. */
static bool take_time(struct timeline_cursor *cursor, struct time_range *rest,
		      struct time_range *out)
{
	if (!time_range_ns(*rest))
		return false;
	while (cursor->next.time_ns <= rest->start_ns && timeline_step(cursor))
		continue;
	*out = (struct time_range){ rest->start_ns, MIN(cursor->next.time_ns, rest->end_ns) };
	rest->start_ns = out->end_ns;
	return true;
}

/** A thread runs on after the record of its exit, until its last switch. */
static struct time_range life_of(const struct store *store, uint32_t index)
{
	const struct store_thread *thread = &store->threads.items[index];
	const struct thread_history *history = &store->sched.threads.items[index];
	const struct timeline_entry *last = &history->timeline.open;
	struct time_range life = { history->born_ns ? history->born_ns : thread->start_ns,
				   UINT64_MAX };
	if (SCHED_STATE_OF(last->what) == RUN_DEAD)
		life.end_ns = last->time_ns;
	else if (thread->end_ns)
		life.end_ns = MAX(thread->end_ns, last->time_ns);
	return life;
}

struct thread_walk thread_walk_begin(const struct store *store, uint32_t thread,
				     struct time_range range)
{
	const struct store_sched *sched = &store->sched;
	if (thread >= sched->threads.count || !sched->threads.items[thread].timeline.count)
		return (struct thread_walk){ 0 };
	struct time_range life = life_of(store, thread);
	struct time_range rest = { MAX(life.start_ns, range.start_ns),
				   MIN(life.end_ns, range.end_ns) };
	return (struct thread_walk){
		store, timeline_seek(&sched->threads.items[thread].timeline, rest.start_ns), rest
	};
}

bool thread_walk_next(struct thread_walk *walk, struct thread_interval *out)
{
	if (!take_time(&walk->cursor, &walk->rest, &out->time))
		return false;
	const struct timeline_entry *entry = &walk->cursor.entry, *next = &walk->cursor.next;
	out->state = SCHED_STATE_OF(entry->what);
	out->next_state =
		next->time_ns == out->time.end_ns ? SCHED_STATE_OF(next->what) : RUN_UNKNOWN;
	out->is_ongoing = walk->cursor.is_done;
	out->cpu = out->state == RUN_UNKNOWN ? INTERVAL_NONE : SCHED_CPU_OF(entry->what);
	out->cause = SCHED_CAUSE_OF(entry->what);
	out->waker = entry->thread - 1;
	out->stack =
		entry->sample ? walk->store->samples.stack.items[entry->sample - 1] : INTERVAL_NONE;
	return true;
}

uint32_t intervals_core_count(const struct store *store)
{
	return (uint32_t)store->sched.cores.count;
}

struct core_walk core_walk_begin(const struct store *store, uint32_t cpu, struct time_range range)
{
	if (cpu >= store->sched.cores.count || !store->sched.cores.items[cpu].timeline.count)
		return (struct core_walk){ 0 };
	return (struct core_walk){
		timeline_seek(&store->sched.cores.items[cpu].timeline, range.start_ns), range
	};
}

bool core_walk_next(struct core_walk *walk, struct core_interval *out)
{
	if (!take_time(&walk->cursor, &walk->rest, &out->time))
		return false;
	out->occupant = (enum occupant)walk->cursor.entry.what;
	out->thread = walk->cursor.entry.thread - 1;
	return true;
}
