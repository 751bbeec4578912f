#include "agent/sources/annotate/visit.h"

#include "agent/sources/annotate/thread_ids.h"
#include "agent/system/proc.h"

void visit_report_loss(const struct visit *visit, enum loss_cause cause, uint64_t count)
{
	const struct round *round = visit->round;
	if (!visit->producer->wanted && !visit->producer->account->is_feeder)
		return;
	uint64_t end_ns = MIN(round->now_ns, round->end_ns);
	uint64_t start_ns = MAX(visit->producer->visited_ns, round->context->start_ns);
	recorder_add_loss(round->context->recorder,
			  (struct loss_record){ .start_ns = MIN(start_ns, end_ns),
						.end_ns = end_ns,
						.subject = LOST_ANNOTATIONS,
						.cause = cause,
						.count = count,
						.pid = (uint64_t)visit->producer->sender.pid });
}

pid_t visit_resolve_tid(struct visit *visit, uint32_t own_tid)
{
	struct producer *producer = visit->producer;
	pid_t pid = producer->sender.pid;
	visit->was_costly = true;
	pid_t tid = thread_id_resolve(pid, producer->own_pid, own_tid);
	if (!tid || tid == pid)
		return tid;
	const struct thread *known =
		tasks_find_thread(visit->round->context->tasks, tid, visit->time_ns);
	if (known && known->process->pid == pid)
		return tid;
	if (proc_process_of(tid) == pid)
		return tid;
	// It is gone, or never was. Its word must not end the life of another process's thread.
	return !known && accounts_invent_thread(producer->account, visit->round->now_ns) ? tid : 0;
}
