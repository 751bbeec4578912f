#include "agent/pmu/generic.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "protocol/base/macros.h"

#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id

static const struct generic_event plain_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles CPU_CYCLES", "Cycles",
	  "Clock cycles in which the core was awake", NULL },
	{ HARDWARE(INSTRUCTIONS), "instructions", "INST_RETIRED", "Instructions",
	  "Instructions completed", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL, "Cache",
	  "Cache accesses: level 1 data on Arm, an outer level on x86", "L1D_CACHE" },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL, "Cache",
	  "Cache misses: level 1 data on Arm, an outer level on x86", "L1D_CACHE_REFILL" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "Branches",
	  "Branches completed; some Arm cores count only those taken", "BR_RETIRED" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL, "Branches", "Branches mispredicted",
	  "BR_MIS_PRED" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", "BUS_CYCLES", "Bus", "Cycles of the bus's clock",
	  "BUS_CYCLES" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Stalls", "Cycles with no instruction to issue", "STALL_FRONTEND" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "Stalls", "Cycles in which an instruction was ready but could not issue",
	  "STALL_BACKEND" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL, "Cycles",
	  "Cycles of a clock that does not follow the core's frequency", NULL },

	{ SOFTWARE(CPU_CLOCK), "cpu-clock", "PERF_COUNT_SW_CPU_CLOCK", "Clock",
	  "Time by each core's timer", NULL },
	{ SOFTWARE(TASK_CLOCK), "task-clock", "PERF_COUNT_SW_TASK_CLOCK", "Clock",
	  "Time for which threads ran", NULL },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults PERF_COUNT_SW_PAGE_FAULTS", "Page faults",
	  "Page faults of any kind", NULL },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", "PERF_COUNT_SW_PAGE_FAULTS_MIN", "Page faults",
	  "Page faults served from memory", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", "PERF_COUNT_SW_PAGE_FAULTS_MAJ", "Page faults",
	  "Page faults that waited for storage", NULL },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs PERF_COUNT_SW_CONTEXT_SWITCHES",
	  "Scheduler", "Times that a core changed threads", NULL },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations PERF_COUNT_SW_CPU_MIGRATIONS",
	  "Scheduler", "Times that a thread moved to another core", NULL },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", "PERF_COUNT_SW_ALIGNMENT_FAULTS", "Traps",
	  "Unaligned accesses that the kernel had to complete", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", "PERF_COUNT_SW_EMULATION_FAULTS", "Traps",
	  "Instructions that the kernel had to emulate", NULL },
};

enum {
	LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

/** In the order of enum perf_hw_cache_id. */
static const struct cache {
	const char *name, *title;
	unsigned operations;
	const char *mnemonics[2]; // for its loads, and for their misses
} caches[] = {
	{ "L1-dcache",
	  "L1 data cache",
	  LOADS | STORES | PREFETCHES,
	  { "L1D_CACHE", "L1D_CACHE_REFILL" } },
	{ "L1-icache",
	  "L1 instruction cache",
	  LOADS | PREFETCHES,
	  { "L1I_CACHE", "L1I_CACHE_REFILL" } },
	{ "LLC",
	  "Last-level cache",
	  LOADS | STORES | PREFETCHES,
	  { "LL_CACHE_RD", "LL_CACHE_MISS_RD" } },
	{ "dTLB", "Data TLB", LOADS | STORES | PREFETCHES, { "L1D_TLB", "L1D_TLB_REFILL" } },
	{ "iTLB", "Instruction TLB", LOADS, { "L1I_TLB", "L1I_TLB_REFILL" } },
	{ "branch", "Branch predictor", LOADS, { "BR_PRED", "BR_MIS_PRED" } },
	{ "node", "Local memory", LOADS | STORES | PREFETCHES, { NULL, NULL } },
};

/** Each operation's accesses, then its misses. */
static const struct outcome {
	const char *name, *description;
} outcomes[] = {
	{ "loads", "Reads" },		{ "load-misses", "Reads that missed" },
	{ "stores", "Writes" },		{ "store-misses", "Writes that missed" },
	{ "prefetches", "Prefetches" }, { "prefetch-misses", "Prefetches that missed" },
};

static void make_cache_event(size_t id, size_t outcome, struct generic_event *out)
{
	*out = (struct generic_event){
		.type = PERF_TYPE_HW_CACHE,
		.config = id | (outcome / 2) << 8 | (outcome % 2) << 16,
		.title = caches[id].title,
		.description = outcomes[outcome].description,
		.mnemonic = outcome < 2 ? caches[id].mnemonics[outcome] : NULL,
	};
	snprintf(out->name, sizeof(out->name), "%s-%s", caches[id].name, outcomes[outcome].name);
}

bool generic_at(size_t index, struct generic_event *out)
{
	if (index < ARRAY_SIZE(plain_events)) {
		*out = plain_events[index];
		return true;
	}
	index -= ARRAY_SIZE(plain_events);
	for (size_t id = 0; id < ARRAY_SIZE(caches); id++) {
		for (size_t outcome = 0; outcome < ARRAY_SIZE(outcomes); outcome++) {
			if (caches[id].operations & 1u << outcome / 2 && index-- == 0) {
				make_cache_event(id, outcome, out);
				return true;
			}
		}
	}
	return false;
}

bool generic_find(const char *name, struct generic_event *out)
{
	for (size_t i = 0; generic_at(i, out); i++) {
		struct counter_spec spec = { .name = out->name, .aliases = out->aliases };
		if (spec_has_name(&spec, name))
			return true;
	}
	return false;
}

bool generic_find_hardware(uint64_t config, struct generic_event *out)
{
	for (size_t i = 0; generic_at(i, out); i++) {
		if (out->type == PERF_TYPE_HARDWARE && out->config == config)
			return true;
	}
	return false;
}
