#include "agent/sources/perf/rings.h"

#include <inttypes.h>

#include "protocol/base/clock.h"

/* A ring of samples lasts through this long a stall of the daemon. */
#define CHAIN_SPAN_NS (400 * NS_PER_MS)
#define COPY_SPAN_NS (120 * NS_PER_MS)
/* Below this, it is better to cut some stacks short than to lose samples. */
#define LEAST_COPY_SPAN_NS (12 * NS_PER_MS)
#define LEAST_COPIES 16
#define LEAST_COPY_SIZE 2048

/* What to expect of an event with a period of its own, and of threads that block. */
#define GUESSED_RATE_HZ 4000

#define BARE_SAMPLE_SIZE 48
#define USUAL_SAMPLE_SIZE 512 // without a copy
#define MIN_WANTED_SIZE (256 * KIB)
#define MAX_WANTED_SIZE (64 * MIB)
#define MAX_ASKED_SIZE (256 * MIB)
/* We wake when a ring is a quarter full, or holds this much, which leaves more for a stall. */
#define MAX_WAKE_SIZE (4 * MIB)
#define TASK_RING_SIZE (256 * KIB)
/* Of a user's lockable memory, this much for each core is left for the scheduler's rings. */
#define SPARE_SIZE (64 * KIB)
/* All rings of samples together take at most one part in this many of the board's memory. */
#define MEMORY_PARTS 16

#define REMEDY "raise 'ulimit -l' or kernel.perf_event_mlock_kb, or run gatord as root"

void rings_close(struct perf *perf)
{
	vector_for_each(core, &perf->cores) {
		for (struct ring *ring = core->rings; ring < core->rings + RING_ROLES; ring++)
			ring_close(ring, perf->context->loop);
	}
}

/** How many samples a busy core makes in a second. */
struct load {
	uint64_t with_stacks, bare;
};

static struct load expected_load(const struct perf *perf)
{
	struct load load = { 0 };
	vector_for_each(meter, &perf->meters) {
		uint64_t hz = meter->kind == METER_TIMER ? NS_PER_S / meter->period + 1
			      : meter->period		 ? GUESSED_RATE_HZ
							 : perf->plan.rate_hz;
		if (meter->stream)
			*(meter->takes_stacks ? &load.with_stacks : &load.bare) += hz;
	}
	return load;
}

static bool takes_samples(const struct perf *perf)
{
	struct load load = expected_load(perf);
	return load.with_stacks || load.bare;
}

/** The kernel tells how much more may be locked only by granting it. */
static int try_spare_rings(struct perf *perf, uint32_t size)
{
	AUTO_FREE struct ring *spares = calloc(perf->cores.count, sizeof(*spares));
	int errnum = spares ? 0 : ENOMEM;
	size_t count = 0;
	for (; !errnum && count < perf->cores.count; count++)
		errnum = ring_open(&spares[count], perf->cores.items[count].cpu, size, 1);
	while (count--)
		ring_close(&spares[count], perf->context->loop);
	return errnum;
}

static int try_size(struct perf *perf, uint32_t size, uint32_t task_size, uint32_t page_size)
{
	uint32_t wake_size = MIN(size / 4, (uint32_t)MAX_WAKE_SIZE);
	int errnum = 0;
	vector_for_each(core, &perf->cores) {
		if (!errnum)
			errnum = ring_open(&core->rings[RING_TASKS], core->cpu, task_size, 1);
		if (!errnum && takes_samples(perf))
			errnum = ring_open(&core->rings[RING_SAMPLES], core->cpu, size, wake_size);
	}
	if (!errnum && size > page_size && !perf->context->settings->no_scheduling)
		errnum = try_spare_rings(perf, MAX(MIN(size / 4, (uint32_t)SPARE_SIZE), page_size));
	if (errnum)
		rings_close(perf);
	return errnum;
}

static bool lacks_memory(int errnum)
{
	return errnum == EPERM || errnum == ENOMEM;
}

/** The rings of tasks give up half before those of samples do. */
static int try_sizes(struct perf *perf, uint32_t size, uint32_t page_size)
{
	uint32_t task_size = MAX(MIN(size, (uint32_t)TASK_RING_SIZE), page_size);
	int errnum = try_size(perf, size, task_size, page_size);
	return lacks_memory(errnum) && task_size > page_size
		       ? try_size(perf, size, task_size / 2, page_size)
		       : errnum;
}

static uint32_t wanted_size(const struct perf *perf, uint32_t page_size)
{
	const struct event_plan *plan = &perf->plan;
	uint64_t asked_size = (uint64_t)perf->context->settings->ring_pages * page_size;
	if (asked_size)
		return (uint32_t)MIN(asked_size, MAX_ASKED_SIZE);
	struct load load = expected_load(perf);
	uint64_t span_ns = plan->copy_size ? COPY_SPAN_NS : CHAIN_SPAN_NS;
	uint64_t samples =
		load.with_stacks ? MAX(span_ns * load.with_stacks / NS_PER_S, LEAST_COPIES) : 0;
	uint64_t needed = samples * (USUAL_SAMPLE_SIZE + plan->copy_size) +
			  span_ns * load.bare / NS_PER_S * BARE_SAMPLE_SIZE;
	uint64_t share = (uint64_t)sysconf(_SC_PHYS_PAGES) * page_size / MEMORY_PARTS /
			 MAX(perf->cores.count, 1);
	uint32_t size = MAX((uint32_t)MIN_WANTED_SIZE, page_size);
	while (size < needed && 2 * (uint64_t)size <= MIN(share, MAX_WANTED_SIZE))
		size *= 2;
	return size;
}

static void fit_copies(struct perf *perf, uint32_t size)
{
	struct event_plan *plan = &perf->plan;
	uint32_t asked = plan->copy_size;
	uint64_t samples =
		MAX(LEAST_COPY_SPAN_NS * expected_load(perf).with_stacks / NS_PER_S, LEAST_COPIES);
	while (plan->copy_size >= 2 * LEAST_COPY_SIZE && size / plan->copy_size < samples)
		plan->copy_size = plan->copy_size / 16 * 8; // Half, in whole words.
	if (plan->copy_size < asked)
		recorder_add_finding(
			perf->context->recorder, "small-stack-copies", REMEDY,
			"each sample has %" PRIu32 " bytes of its stack, not %" PRIu32
			", for lack of room in the rings, so deep stacks are cut sooner",
			plan->copy_size, asked);
}

/* Rings are locked memory, so without privilege they shrink until they fit the user's limit. */
struct error *rings_open(struct perf *perf)
{
	uint32_t page_size = (uint32_t)sysconf(_SC_PAGESIZE);
	uint32_t wanted = wanted_size(perf, page_size), size = wanted;
	int errnum;
	while (lacks_memory(errnum = try_sizes(perf, size, page_size)) && size > page_size)
		size /= 2;
	if (errnum)
		return error_advise(error_from_errno(errnum, "cannot get rings for samples"),
				    REMEDY);
	if (size < wanted)
		recorder_add_finding(perf->context->recorder, "small-rings", REMEDY,
				     "each core's ring has %" PRIu32 " KiB, not %" PRIu32
				     ", for lack of lockable memory, so samples are lost sooner",
				     size / 1024, wanted / 1024);
	if ((size < wanted || perf->context->settings->ring_pages) && perf->plan.copy_size)
		fit_copies(perf, size);
	properties_add_u64(perf->context->facts, "ring_bytes", takes_samples(perf) ? size : 0);
	properties_add_u64(perf->context->facts, "stack_copy_bytes", perf->plan.copy_size);
	return NULL;
}
