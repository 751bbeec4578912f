#include "agent/sources/annotate/producer.h"

#include <fcntl.h>

#include "agent/sources/annotate/closer.h"
#include "agent/sources/annotate/visit.h"
#include "agent/system/proc.h"
#include "protocol/base/clock.h"

/** Cores may disagree a little about the time. A record further off than this is malformed. */
#define CLOCK_SLACK_NS (10 * NS_PER_MS)

/** The time is looked at after about so many bytes of records. */
#define STRIDE (4 * KIB)

/** A process that is not followed is let go after so many records, unless it proves a feeder. */
#define MAX_IGNORED 256

bool producer_init(struct producer *producer, const struct delivery *delivery, bool launched,
		   uint64_t since_ns)
{
	*producer = (struct producer){ .sender = delivery->sender,
				       .own_pid = delivery->offer.own_pid,
				       .own_parent_pid = delivery->offer.own_parent_pid,
				       .launched = launched,
				       .visited_ns = since_ns };
	// The seals come first, because any other question could wait for a file system.
	return fcntl(delivery->fd, F_GET_SEALS) >= 0 &&
	       ring_reader_init(&producer->ring, delivery->fd, &delivery->offer);
}

void producer_deinit(struct producer *producer)
{
	int fd = fd_take(&producer->ring.memory.fd); // The file may have grown without bounds.
	ring_reader_deinit(&producer->ring);
	closer_close(fd, producer->sender.uid);
}

/**
 * Without perf, a short-lived process is gone before anyone has seen whose child it was, and we
 * take its word. A lie gets it into the capture under its own pid, as a system-wide one would have
 * it.
 */
static bool claims_followed_parent(const struct producer *producer, const struct process *process,
				   struct tasks *tasks, uint64_t time_ns)
{
	pid_t parent_pid = (pid_t)producer->own_parent_pid;
	if (process->parent_pid || parent_pid <= 0 ||
	    producer->own_pid != (uint32_t)producer->sender.pid)
		return false;
	const struct thread *parent = tasks_find_thread(tasks, parent_pid, time_ns);
	if (!parent && proc_process_of(parent_pid) == parent_pid)
		parent = tasks_thread_at(tasks, parent_pid, parent_pid, time_ns);
	return parent && parent->process->pid == parent_pid && parent->process->followed;
}

/** Looks up the writing thread. False if the capture has no use for its process. */
static bool find_thread(struct visit *visit)
{
	struct producer *producer = visit->producer;
	struct tasks *tasks = visit->round->context->tasks;
	pid_t pid = producer->sender.pid;
	visit->thread = tasks_thread_at(tasks, pid, producer->introduced ? producer->tid : pid,
					visit->time_ns);
	if (!visit->thread)
		return false;
	struct process *process = visit->thread->process;
	if (!process->followed &&
	    (producer->launched || producer->wanted ||
	     claims_followed_parent(producer, process, tasks, visit->time_ns)))
		tasks_follow(tasks, process);
	producer->wanted = process->followed;
	return producer->wanted || guests_welcome(visit->round->guests, producer->sender.uid);
}

static void report_loss(struct visit *visit, enum loss_cause cause, uint64_t count)
{
	if (!visit->producer->wanted && !visit->thread) {
		visit->time_ns = visit->round->now_ns;
		find_thread(visit);
	}
	visit_report_loss(visit, cause, count);
}

/** False if the counts cannot be true. They would drown those of other programs. */
static bool report_drops(struct visit *visit)
{
	const struct round *round = visit->round;
	for (enum gharial_drop_reason reason = 0; reason < GHARIAL_DROP_REASONS; reason++) {
		struct ring_reader *ring = &visit->producer->ring;
		uint64_t count = ring_reader_take_drops(ring, reason);
		if (!count)
			continue;
		if (ring->drops_taken[reason] > clock_now_ns() - round->opened_ns)
			return false;
		report_loss(visit, reason == GHARIAL_DROP_FULL ? LOSS_RING_FULL : LOSS_LIMIT,
			    count);
	}
	visit->producer->visited_ns = round->now_ns;
	return true;
}

/**
 * This alone waits until the tasks are known up to its time. The records that follow it are of the
 * same life of the same thread, because exec() does away with the ring.
 */
static enum verdict take_thread(struct visit *visit, const struct ring_record *record)
{
	struct producer *producer = visit->producer;
	const struct source_context *context = visit->round->context;
	struct gharial_thread claim;
	if (record->payload_size < sizeof(claim))
		return VERDICT_MALFORMED;
	if (visit->time_ns > visit->round->until_ns)
		return VERDICT_LATER;
	memcpy(&claim, record->payload, sizeof(claim));
	claim.name[sizeof(claim.name) - 1] = '\0';

	producer->introduced = true;
	producer->own_tid = claim.own_tid;
	producer->tid = visit_resolve_tid(visit, claim.own_tid);
	if (!find_thread(visit))
		return VERDICT_UNWANTED;
	// Each new name is a record, which no share of the link accounts for.
	if (!visit->thread->task.name[0] || recorder_link_state(context->recorder) == LINK_KEEPS_UP)
		tasks_suggest_name(context->tasks, visit->thread, claim.name);
	return VERDICT_NEXT;
}

/** False if it is forged. */
static bool take_time(struct visit *visit, const struct gharial_record *header)
{
	const struct round *round = visit->round;
	uint64_t time_ns = header->time;
	if (header->flags == GHARIAL_COUNTER_TIME && round->clock->anchor_count) {
		time_ns = counter_clock_convert(round->clock, time_ns);
		// The ring was offered the counter during the capture, whatever the counter says.
		time_ns = MAX(time_ns, round->context->start_ns);
	} else if (header->flags || time_ns > round->now_ns + CLOCK_SLACK_NS ||
		   time_ns + CLOCK_SLACK_NS < round->opened_ns) {
		return false;
	}
	visit->time_ns = MAX(visit->producer->last_ns, MIN(time_ns, round->now_ns));
	visit->producer->last_ns = visit->time_ns;
	return true;
}

static enum verdict take_record(struct visit *visit, const struct ring_record *record)
{
	struct producer *producer = visit->producer;
	if (!take_time(visit, &record->header))
		return VERDICT_MALFORMED;
	if (record->header.kind == GHARIAL_RECORD_THREAD)
		return take_thread(visit, record);
	if (!producer->introduced)
		return VERDICT_MALFORMED;
	if (!visit->thread && !find_thread(visit))
		return VERDICT_UNWANTED;
	if (producer->ignored > MAX_IGNORED && !producer->wanted && !producer->account->is_feeder)
		return VERDICT_UNWANTED;
	return visit_take_payload(visit, record);
}

static enum verdict take_records(struct visit *visit, uint64_t deadline_ns)
{
	struct ring_reader *ring = &visit->producer->ring;
	struct ring_record *record = visit->round->scratch;
	enum ring_status status;
	uint32_t looked_at = ring->tail;
	while ((status = ring_reader_peek(ring, record)) == RING_HAS_RECORD) {
		enum verdict verdict = take_record(visit, record);
		if (verdict != VERDICT_NEXT)
			return verdict;
		ring_reader_consume(ring, record);
		if (ring->tail - looked_at < STRIDE && !visit->was_costly)
			continue;
		if (clock_now_ns() >= deadline_ns)
			return VERDICT_NEXT;
		looked_at = ring->tail;
		visit->was_costly = false;
	}
	return status == RING_EMPTY ? VERDICT_NEXT : VERDICT_MALFORMED;
}

enum progress producer_collect(struct producer *producer, const struct round *round,
			       uint64_t deadline_ns)
{
	struct visit visit = { .producer = producer, .round = round };
	enum verdict verdict = take_records(&visit, deadline_ns);
	if (verdict == VERDICT_LATER)
		return PROGRESS_WAITING;
	if (verdict == VERDICT_UNWANTED)
		return PROGRESS_NEVER;
	if (verdict == VERDICT_NEXT && report_drops(&visit))
		return ring_reader_unread(&producer->ring) ? PROGRESS_PAUSED : PROGRESS_DONE;
	report_loss(&visit, LOSS_MALFORMED, 0);
	return PROGRESS_NEVER;
}

void producer_give_up(struct producer *producer, const struct round *round)
{
	struct visit visit = { .producer = producer, .round = round };
	report_loss(&visit, LOSS_LIMIT, 0);
	report_drops(&visit);
}
