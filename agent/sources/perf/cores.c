#include "agent/sources/perf/cores.h"

#include "agent/sources/perf/counts.h"
#include "agent/sources/perf/events.h"
#include "protocol/base/clock.h"

#define CHECK_INTERVAL_NS NS_PER_S
/* A core's return is noticed within a round. */
#define LONGEST_ROUND_NS (100 * NS_PER_MS)

struct error *cores_list(struct perf *perf)
{
	const cpu_list *online = &perf->context->cores;
	AUTO(vector_deinit) cpu_list cpus = { 0 };
	TRY(board_present_cpus(online, &cpus));
	vector_for_each(cpu, &cpus) {
		struct core core = { .perf = perf,
				     .cpu = *cpu,
				     .is_online = board_has_cpu(online, *cpu) };
		if (!vector_append(&perf->cores, core))
			return error_no_memory();
	}
	return NULL;
}

static struct error *reopen(struct perf *perf, struct core *core, uint64_t longest_gap_ns)
{
	TRY(events_open_core(perf, core));
	uint64_t now_ns = clock_now_ns();
	uint64_t start_ns = MAX(now_ns - longest_gap_ns, perf->context->start_ns);
	if (core->rings[RING_SAMPLES].control)
		recorder_add_loss(
			perf->context->recorder,
			(struct loss_record){ start_ns, now_ns, LOST_SAMPLES, LOSS_HOTPLUG, 0 });
	perf->lost_tasks = true;
	return NULL;
}

struct error *cores_change(struct perf *perf, uint32_t cpu, bool is_online)
{
	vector_for_each(core, &perf->cores) {
		if (core->cpu != cpu)
			continue;
		core->is_online = is_online;
		counts_change_core(perf, core);
		if (!perf->plan.whole_board)
			return NULL;
		events_close_core(perf, core);
		return is_online ? reopen(perf, core, LONGEST_ROUND_NS) : NULL;
	}
	recorder_add_finding(perf->context->recorder, "new-core", "record again",
			     "core %u was added after the capture began, and is not sampled", cpu);
	return NULL;
}

struct error *cores_check(struct perf *perf, uint64_t now_ns)
{
	if (!perf->plan.whole_board || now_ns < perf->next_core_check_ns)
		return NULL;
	perf->next_core_check_ns = now_ns + CHECK_INTERVAL_NS;
	vector_for_each(core, &perf->cores) {
		if (!core->is_online || !events_have_died(perf, core))
			continue;
		events_close_core(perf, core);
		TRY(reopen(perf, core, 2 * CHECK_INTERVAL_NS));
	}
	return NULL;
}
