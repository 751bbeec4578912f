#include "agent/sources/perf/samples.h"

#include "agent/sources/perf/events.h"
#include "agent/sources/perf/losses.h"

/* As event_for_meter() asks for it. A period, a call chain and a copy may follow, in that order. */
struct kernel_sample {
	struct perf_event_header header;
	uint64_t event_id;
	uint64_t ip;
	int32_t pid;
	int32_t tid;
	uint64_t time_ns;
	uint64_t rest[];
};

/**
 * @p words is NULL without a chain. Otherwise it has the chain's length, PERF_CONTEXT_KERNEL and
 * its frames, and then PERF_CONTEXT_USER and its, if any.
 */
static struct call_chain read_chain(const struct event_plan *plan,
				    const struct kernel_sample *sample, const uint64_t *words)
{
	struct call_chain chain = { .end = STACK_END_NOT_TAKEN };
	if (words) {
		const uint64_t *next = words + 1, *end = next + words[0];
		if (next < end && *next == (uint64_t)PERF_CONTEXT_KERNEL) {
			chain.kernel = ++next;
			while (next < end && *next < (uint64_t)PERF_CONTEXT_MAX)
				next++;
			chain.kernel_count = (size_t)(next - chain.kernel);
		}
		if (next < end && *next == (uint64_t)PERF_CONTEXT_USER) {
			chain.user = ++next;
			chain.user_count = (size_t)(end - next);
		}
		chain.end = chain.kernel_count + chain.user_count < plan->max_depth
				    ? STACK_END_FRAME_POINTERS
				    : STACK_END_TOO_DEEP;
	}
	unsigned mode = sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_KERNEL && !chain.kernel_count) {
		chain.kernel = &sample->ip;
		chain.kernel_count = 1;
	} else if (mode == PERF_RECORD_MISC_USER && !chain.user_count) {
		chain.user = &sample->ip;
		chain.user_count = 1;
	}
	return chain;
}

/** Puts the user's frames outside those of the kernel. */
static void unwind(struct perf *perf, const uint64_t *words, struct process *process,
		   struct call_chain *chain)
{
	struct thread_state *state = &perf->thread_state;
	if (!user_state_read(perf->plan.registers, words, state))
		return;
	// While the kernel loads a program, the registers are those of one that is no more.
	if (UNLIKELY(process->in_exec)) {
		process->in_exec =
			chain->kernel_count && !address_space_find(&process->memory, state->pc);
		chain->end = STACK_END_COMPLETE;
		if (process->in_exec)
			return;
	}
	const struct frames *frames = unwinder_unwind(perf->unwinder, process, state);
	chain->user = frames->addresses;
	chain->user_count = frames->count;
	chain->end = frames->end;
}

/**
 * A thread that was born while we attached to its creator may carry two sets of events. The later
 * set is certain to be whole, so only its samples count.
 */
static bool is_duplicate(const struct perf *perf, struct thread *thread, uint64_t event_id)
{
	if (perf->attachment_count <= 1)
		return false;
	uint32_t attachment = events_origin(perf, event_id).attachment;
	thread->attachment = MAX(thread->attachment, attachment);
	return attachment < thread->attachment;
}

static void take_sample(struct perf *perf, uint32_t cpu, const struct kernel_sample *sample)
{
	const struct meter *meter = perf->only_sampler
					    ? perf->only_sampler
					    : events_origin(perf, sample->event_id).meter;
	// The timer leaves out the idle task by itself. A PMU cannot.
	if (!meter ||
	    (meter->kind != METER_TIMER && !sample->pid &&
	     (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL))
		return;
	// A task in its last moments has ids of -1, and one outside our pid namespace has 0.
	pid_t pid = MAX(sample->pid, 0), tid = pid && sample->tid > 0 ? sample->tid : pid;
	struct thread *thread = tasks_thread_at(perf->context->tasks, pid, tid, sample->time_ns);
	if (!thread)
		return;
	if (UNLIKELY(!thread->process->followed)) {
		if (perf->plan.whole_board)
			return;
		tasks_follow(perf->context->tasks, thread->process); // It inherited our events.
	}
	if (is_duplicate(perf, thread, sample->event_id))
		return;
	thread->process->has_run = true;
	perf->late_samples += sample->time_ns < thread->process->mapped_ns;
	const uint64_t *chain = meter->takes_stacks && perf->plan.call_chains
					? sample->rest + !meter->period
					: NULL;
	struct sample taken = { .time_ns = sample->time_ns,
				.stream = meter->stream,
				.cpu = cpu,
				.thread = thread,
				.chain = read_chain(&perf->plan, sample, chain),
				.weight = meter->period ? 0 : sample->rest[0] };
	if (perf->unwinder && chain)
		unwind(perf, chain + 1 + chain[0], thread->process, &taken.chain);
	recorder_add_sample(perf->context->recorder, &taken);
}

/** The kernel stops an event that it throttles, so its count suffers too. */
static void take_throttling(struct perf *perf, const struct event_trailer *trailer)
{
	struct recorder *recorder = perf->context->recorder;
	recorder_add_loss(recorder, (struct loss_record){ trailer->time_ns, trailer->time_ns,
							  LOST_SAMPLES, LOSS_THROTTLED, 0, 0 });
	const struct meter *meter = events_origin(perf, trailer->event_id).meter;
	if (meter && meter->counter && meter->event->kind == PMU_CORE && !perf->throttled_counts) {
		perf->throttled_counts = true;
		recorder_add_finding(recorder, "throttled-counts",
				     "lower --rate, or count alone with --rate none",
				     "hardware counts are too low: the kernel paused %s to limit "
				     "its samples",
				     meter->counter_name);
	}
}

static void take_notice(struct perf *perf, struct ring *ring,
			const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_LOST)
		losses_add_record(perf, ring, LOST_SAMPLES, record);
	else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		take_throttling(perf, record_trailer(record));
}

static void drain_core(struct perf *perf, struct core *core, uint64_t before_ns)
{
	struct ring *ring = &core->rings[RING_SAMPLES];
	for (const struct perf_event_header *record; (record = ring_peek(ring));) {
		const struct kernel_sample *sample = (const void *)record;
		bool is_sample = record->type == PERF_RECORD_SAMPLE;
		uint64_t time_ns = is_sample ? sample->time_ns : record_trailer(record)->time_ns;
		if (time_ns >= before_ns)
			break;
		ring_prefetch(ring, record);
		if (is_sample)
			take_sample(perf, core->cpu, sample);
		else
			take_notice(perf, ring, record);
		ring_skip(ring, record, time_ns);
	}
	ring_release(ring);
}

void samples_drain(struct perf *perf, uint64_t before_ns)
{
	vector_for_each(core, &perf->cores)
		drain_core(perf, core, before_ns);
}
