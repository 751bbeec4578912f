#include "agent/sources/perf/losses.h"

static void add_loss(struct perf *perf, const struct ring *ring, enum loss_subject subject,
		     uint64_t end_ns, uint64_t count)
{
	uint64_t start_ns = MIN(MAX(ring->last_ns, perf->context->start_ns), end_ns);
	recorder_add_loss(
		perf->context->recorder,
		(struct loss_record){ start_ns, end_ns, subject, LOSS_RING_FULL, count, 0 });
}

void losses_add_record(struct perf *perf, struct ring *ring, enum loss_subject subject,
		       const struct perf_event_header *record)
{
	const struct {
		struct perf_event_header header;
		uint64_t event_id;
		uint64_t count;
	} *lost = (const void *)record;
	ring->stated_losses += lost->count;
	add_loss(perf, ring, subject, record_trailer(record)->time_ns, lost->count);
}

void losses_finish(struct perf *perf, struct ring *ring, enum loss_subject subject, uint64_t end_ns)
{
	uint64_t unstated = ring->counted_losses - MIN(ring->stated_losses, ring->counted_losses);
	if (ring->was_full && (unstated || !perf->plan.counts_losses))
		add_loss(perf, ring, subject, end_ns, unstated);
	else if (unstated) // Some kernels drop a few at any time, and tell only the event.
		recorder_add_loss(perf->context->recorder,
				  (struct loss_record){ perf->context->start_ns, end_ns, subject,
							LOSS_KERNEL, unstated, 0 });
}
