#include "agent/sources/perf/losses.h"

static void add_loss(struct perf *perf, const struct ring *ring, enum loss_subject subject,
		     uint64_t end_ns, uint64_t count)
{
	uint64_t start_ns = MIN(MAX(ring->last_ns, perf->context->start_ns), end_ns);
	recorder_add_loss(perf->context->recorder,
			  (struct loss_record){ start_ns, end_ns, subject, LOSS_RING_FULL, count });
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
	if (ring->counted_losses > ring->stated_losses)
		add_loss(perf, ring, subject, end_ns, ring->counted_losses - ring->stated_losses);
	else if (!perf->plan.counts_losses && ring->was_full)
		add_loss(perf, ring, subject, end_ns, 0);
}
