/*
 * Coprocessors' samples. Each waits a moment before it is resolved, because the definitions that
 * it needs may be on their way in another thread's ring.
 */
#include <inttypes.h>

#include "agent/notes/coprocessors_state.h"
#include "protocol/base/clock.h"

#define WAIT_NS (500 * NS_PER_MS)
#define UNDECLARED_WAIT_NS (3 * NS_PER_S)
#define MAX_USER_WAITING 32768
#define MAX_USER_SAMPLES_PER_S 250000
/* What a sample costs the link, before compression. */
#define ROW_SIZE 8

static void note_loss(struct coprocessors *coprocessors, uint64_t time_ns, enum loss_cause cause)
{
	recorder_add_loss(coprocessors->context->recorder,
			  (struct loss_record){ time_ns, time_ns, LOST_SAMPLES, cause, 1, 0 });
}

/** So that a flood is cut before the link is congested, which would cost everybody. */
static bool link_has_room(struct coprocessors *coprocessors, const struct feed *feed)
{
	struct source_context *context = coprocessors->context;
	return recorder_link_state(context->recorder) != LINK_IS_BEHIND ||
	       shares_take(context->notes, SHARE_LINK,
			   (struct payer){ feed->process, feed->account->uid }, ROW_SIZE);
}

static void record_sample(struct coprocessors *coprocessors, const struct feed *feed,
			  const struct waiting_sample *sample)
{
	struct core *core = feed->core;
	uint64_t address = sample->program_counter;
	const struct firmware *firmware = firmware_find(&feed->loads, sample->time_ns, &address);
	core->process.memory = firmware ? firmware->memory : core->nowhere;
	address = firmware ? address : 0;
	uint64_t weight_ns = sample->weight_ns ? sample->weight_ns : feed->period_ns;
	recorder_add_sample(
		coprocessors->context->recorder,
		&(struct sample){
			.time_ns = sample->time_ns,
			.stream = coprocessors->stream,
			.cpu = core->cpu,
			.thread = &core->thread,
			.chain = { .user = &address, .user_count = 1, .end = STACK_END_NOT_TAKEN },
			.weight = weight_ns == coprocessors->stream_period_ns ? 0 : weight_ns,
		});
}

static void explain_losses(struct coprocessors *coprocessors, const struct feed *feed)
{
	struct recorder *recorder = coprocessors->context->recorder;
	if (feed->core)
		recorder_add_finding(recorder, "coprocessor-time",
				     "take their times from gator_get_time()",
				     "samples of the coprocessor %s had times in the future",
				     feed->core->process.task.name);
	else if (!feed->period_ns) // Otherwise there was no room for it, and that has been said.
		recorder_add_finding(recorder, "coprocessor-undeclared",
				     "call gator_aux_core() before the first sample",
				     "process %d sent samples for its core %" PRIu32
				     ", which it did not declare",
				     feed->pid, feed->number);
}

/** Records or counts as lost the samples that arrived by @p due_ns. */
static void release_samples(struct coprocessors *coprocessors, struct feed *feed, uint64_t due_ns)
{
	uint64_t now_ns = clock_now_ns();
	size_t count = 0;
	bool has_faults = false;
	for (; count < feed->waiting.count && feed->waiting.items[count].arrival_ns <= due_ns;
	     count++) {
		const struct waiting_sample *sample = &feed->waiting.items[count];
		if (!feed->core || sample->time_ns > now_ns) {
			has_faults = true;
			note_loss(coprocessors, sample->arrival_ns,
				  !feed->core && feed->period_ns ? LOSS_LIMIT : LOSS_MALFORMED);
		} else if (link_has_room(coprocessors, feed)) {
			record_sample(coprocessors, feed, sample);
		} else {
			note_loss(coprocessors, sample->time_ns, LOSS_SLOW_LINK);
		}
	}
	if (has_faults)
		explain_losses(coprocessors, feed);
	feed->account->waiting_count -= count;
	feed->waiting.count -= count;
	if (!feed->waiting.count)
		vector_deinit(&feed->waiting);
	else if (count)
		memmove(feed->waiting.items, feed->waiting.items + count,
			feed->waiting.count * sizeof(*feed->waiting.items));
}

/** Samples of declared cores cut their wait short to make room. */
static bool admit_sample(struct coprocessors *coprocessors, const struct feed *feed)
{
	struct account *account = feed->account;
	if (account->recent_samples == MAX_USER_SAMPLES_PER_S)
		return false;
	account->recent_samples++;
	if (account->waiting_count >= MAX_USER_WAITING / 2 && !feed->core)
		return false;
	if (account->waiting_count < MAX_USER_WAITING)
		return true;
	vector_for_each(other, &account->feeds) {
		if ((*other)->core)
			release_samples(coprocessors, *other, UINT64_MAX);
	}
	return true;
}

void coprocessors_add_sample(struct coprocessors *coprocessors, struct author author, uint32_t core,
			     uint64_t time_ns, uint64_t program_counter)
{
	if (time_ns < coprocessors->context->start_ns)
		return;
	uint64_t now_ns = clock_now_ns();
	struct feed *feed = coprocessors_find_feed(coprocessors, author, core);
	if (!feed || !admit_sample(coprocessors, feed)) {
		note_loss(coprocessors, MIN(time_ns, now_ns), LOSS_LIMIT);
		return;
	}
	struct waiting_sample sample = { time_ns, program_counter, feed->period_ns, now_ns };
	if (vector_append(&feed->waiting, sample))
		feed->account->waiting_count++;
	else
		coprocessors->failed = true;
}

struct error *coprocessors_end_round(struct coprocessors *coprocessors, bool is_last)
{
	uint64_t now_ns = clock_now_ns();
	bool is_new_second = now_ns >= coprocessors->next_second_ns;
	if (is_new_second)
		coprocessors->next_second_ns = now_ns + NS_PER_S;
	vector_for_each(account, &coprocessors->accounts) {
		if (is_new_second)
			(*account)->recent_samples = 0;
		vector_for_each(feed, &(*account)->feeds) {
			uint64_t wait_ns = (*feed)->core ? WAIT_NS : UNDECLARED_WAIT_NS;
			release_samples(coprocessors, *feed,
					is_last ? UINT64_MAX : now_ns - MIN(now_ns, wait_ns));
		}
	}
	return coprocessors->failed ? error_no_memory() : NULL;
}
