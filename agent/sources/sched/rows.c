#include "agent/sources/sched/rows.h"

#include "agent/encode/recorder.h"

void rows_add_mark(struct tracker *tracker, enum occupant mark, uint64_t time_ns)
{
	if (mark == OCCUPANT_END || !tracker->is_muted)
		recorder_add_record(
			tracker->context->recorder, BLOCK_SWITCHES,
			&(struct switch_record){ .time_ns = time_ns, .occupant = mark });
}

bool rows_admit(struct tracker *tracker, uint64_t time_ns)
{
	bool admitted = recorder_admit(tracker->context->recorder, LOST_SCHEDULING, time_ns);
	if (!admitted)
		rows_add_mark(tracker, OCCUPANT_BREAK, time_ns);
	else if (tracker->is_muted)
		tracker->epoch = 0;
	tracker->is_muted = !admitted;
	return admitted;
}

static uint64_t use_thread(struct tracker *tracker, struct thread *thread)
{
	return thread ? recorder_use_thread(tracker->context->recorder, thread) : 0;
}

void rows_add_switch(struct tracker *tracker, const struct core_state *core, struct thread *thread,
		     enum run_state left, uint64_t time_ns)
{
	if (!rows_admit(tracker, time_ns))
		return;
	if (thread)
		thread->process->has_run = true;
	struct switch_record record = { .time_ns = time_ns,
					.cpu = (uint64_t)(core - tracker->cores.items),
					.occupant = core->occupant,
					.thread = use_thread(tracker, thread),
					.left = left };
	recorder_add_record(tracker->context->recorder, BLOCK_SWITCHES, &record);
}

void rows_add_state(struct tracker *tracker, struct thread *thread, enum wake_cause cause,
		    struct thread *waker, uint64_t time_ns)
{
	if (!rows_admit(tracker, time_ns))
		return;
	struct wakeup_record record = { .time_ns = time_ns,
					.thread = use_thread(tracker, thread),
					.state = thread->schedule.state,
					.cpu = thread->schedule.cpu,
					.cause = cause,
					.waker = use_thread(tracker, waker) };
	recorder_add_record(tracker->context->recorder, BLOCK_WAKEUPS, &record);
}
