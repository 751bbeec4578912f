#include "agent/sources/annotate/producer.h"

#include "agent/sources/annotate/thread_ids.h"
#include "agent/system/proc.h"
#include "protocol/base/clock.h"

/** Cores may disagree a little about the time. A record further off than this is malformed. */
#define CLOCK_SLACK_NS (10 * NS_PER_MS)

/** One visit to a ring. */
struct visit {
	struct producer *producer;
	const struct round *round;
	struct thread *thread; // once it has been looked up
	uint64_t now_ns;
	uint64_t since_ns; // what is lost now was lost after this
};

enum verdict {
	VERDICT_NEXT,
	VERDICT_LATER, // come back to this record in the next round
	VERDICT_UNWANTED,
	VERDICT_MALFORMED,
};

bool producer_init(struct producer *producer, const struct delivery *delivery, bool launched,
		   uint64_t since_ns)
{
	*producer = (struct producer){ .pid = delivery->pid,
				       .own_pid = delivery->offer.own_pid,
				       .own_parent_pid = delivery->offer.own_parent_pid,
				       .launched = launched,
				       .visited_ns = since_ns };
	return ring_reader_init(&producer->ring, delivery->fd, &delivery->offer);
}

void producer_deinit(struct producer *producer)
{
	ring_reader_deinit(&producer->ring);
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
	if (process->parent_pid || parent_pid <= 0 || producer->own_pid != (uint32_t)producer->pid)
		return false;
	pid_t owner = proc_process_of(parent_pid);
	if (owner && owner != parent_pid) // It names a mere thread.
		return false;
	const struct thread *parent = tasks_thread_at(tasks, parent_pid, parent_pid, time_ns);
	return parent && parent->process->followed;
}

/** A thread of the producer's process, or NULL if the capture does not want that. */
static struct thread *find_thread(const struct visit *visit, pid_t tid, uint64_t time_ns)
{
	struct producer *producer = visit->producer;
	struct tasks *tasks = visit->round->context->tasks;
	struct thread *thread = tasks_thread_at(tasks, producer->pid, tid, time_ns);
	if (!thread)
		return NULL;
	struct process *process = thread->process;
	if (!process->followed && (producer->launched || producer->wanted ||
				   claims_followed_parent(producer, process, tasks, time_ns)))
		tasks_follow(tasks, process);
	producer->wanted = process->followed;
	return producer->wanted ? thread : NULL;
}

/** A count of 0 is for a loss that nobody could count. */
static void report_loss(const struct visit *visit, enum loss_cause cause, uint64_t count)
{
	const struct round *round = visit->round;
	if (!visit->producer->wanted && !find_thread(visit, visit->producer->pid, visit->now_ns))
		return;
	uint64_t end_ns = MIN(visit->now_ns, round->end_ns);
	uint64_t start_ns = MAX(visit->since_ns, round->context->start_ns);
	recorder_add_loss(round->context->recorder,
			  (struct loss_record){ .start_ns = MIN(start_ns, end_ns),
						.end_ns = end_ns,
						.subject = LOST_ANNOTATIONS,
						.cause = cause,
						.count = count });
}

static void report_drops(const struct visit *visit)
{
	for (enum gharial_drop_reason reason = 0; reason < GHARIAL_DROP_REASONS; reason++) {
		uint64_t count = ring_reader_take_drops(&visit->producer->ring, reason);
		if (count)
			report_loss(visit,
				    reason == GHARIAL_DROP_FULL ? LOSS_RING_FULL : LOSS_LIMIT,
				    count);
	}
}

/**
 * This alone waits until the tasks are known up to its time. The records that follow it are of the
 * same life of the same thread, because exec() does away with the ring.
 */
static enum verdict take_thread(struct visit *visit, const struct ring_record *record,
				uint64_t time_ns)
{
	struct producer *producer = visit->producer;
	struct gharial_thread claim;
	if (record->payload_size < sizeof(claim))
		return VERDICT_MALFORMED;
	if (time_ns > visit->round->until_ns)
		return VERDICT_LATER;
	memcpy(&claim, record->payload, sizeof(claim));
	claim.name[sizeof(claim.name) - 1] = '\0';

	producer->introduced = true;
	producer->tid = thread_id_resolve(producer->pid, producer->own_pid, claim.own_tid);
	visit->thread = find_thread(visit, producer->tid, time_ns);
	if (!visit->thread)
		return VERDICT_UNWANTED;
	tasks_suggest_name(visit->round->context->tasks, visit->thread, claim.name);
	return VERDICT_NEXT;
}

static enum verdict take_marker(struct visit *visit, const struct ring_record *record,
				uint64_t time_ns)
{
	uint32_t color;
	if (record->payload_size < sizeof(color) ||
	    record->payload_size - sizeof(color) > GHARIAL_TEXT_MAX_SIZE)
		return VERDICT_MALFORMED;
	if (!visit->thread && !(visit->thread = find_thread(visit, visit->producer->tid, time_ns)))
		return VERDICT_UNWANTED;
	memcpy(&color, record->payload, sizeof(color));
	recorder_add_annotation(
		visit->round->context->recorder, visit->thread,
		(struct annotation_record){
			.time_ns = time_ns, .kind = ANNOTATION_MARKER, .color = color },
		bytes_make(record->payload + sizeof(color), record->payload_size - sizeof(color)));
	return VERDICT_NEXT;
}

static enum verdict take_record(struct visit *visit, const struct ring_record *record)
{
	struct producer *producer = visit->producer;
	const struct gharial_record *header = &record->header;
	if (header->flags || header->time > visit->now_ns + CLOCK_SLACK_NS ||
	    header->time + CLOCK_SLACK_NS < visit->round->opened_ns)
		return VERDICT_MALFORMED;
	uint64_t time_ns = MAX(producer->last_ns, MIN(header->time, visit->now_ns));
	producer->last_ns = time_ns;

	if (header->kind == GHARIAL_RECORD_THREAD)
		return take_thread(visit, record, time_ns);
	if (!producer->introduced)
		return VERDICT_MALFORMED;
	if (time_ns < visit->round->context->start_ns || time_ns > visit->round->end_ns)
		return VERDICT_NEXT;
	if (header->kind == GHARIAL_RECORD_MARKER)
		return take_marker(visit, record, time_ns);
	if (!(header->kind & GHARIAL_RECORD_DEFINES))
		report_loss(visit, LOSS_MALFORMED, 1); // from a newer library
	return VERDICT_NEXT;
}

static enum verdict take_records(struct visit *visit)
{
	struct ring_reader *ring = &visit->producer->ring;
	struct ring_record *record = visit->round->scratch;
	enum ring_status status;
	while ((status = ring_reader_peek(ring, record)) == RING_HAS_RECORD) {
		enum verdict verdict = take_record(visit, record);
		if (verdict != VERDICT_NEXT)
			return verdict;
		ring_reader_consume(ring, record);
	}
	return status == RING_EMPTY ? VERDICT_NEXT : VERDICT_MALFORMED;
}

bool producer_collect(struct producer *producer, const struct round *round)
{
	ring_reader_refresh(&producer->ring); // before the clock, so that no record is later
	struct visit visit = { .producer = producer,
			       .round = round,
			       .now_ns = clock_now_ns(),
			       .since_ns = producer->visited_ns };
	switch (take_records(&visit)) {
	case VERDICT_NEXT:
		visit.now_ns = producer->visited_ns = clock_now_ns();
		report_drops(&visit);
		return true;
	case VERDICT_LATER:
		return true;
	case VERDICT_MALFORMED:
		report_loss(&visit, LOSS_MALFORMED, 0);
		return false;
	default:
		return false;
	}
}
