#include "agent/sources/perf/events.h"

#include <poll.h>
#include <sys/ioctl.h>

#include "agent/sources/perf/counts.h"
#include "agent/system/descriptors.h"
#include "protocol/base/clock.h"

/* Sleeping, in I/O, stopped or traced: these four bits have meant the same since Linux 2.6. */
#define BLOCKING_FILTER "prev_state & 15"

static struct ring *ring_for(const struct meter *meter, struct core *core)
{
	if (meter->kind == METER_TASKS)
		return &core->rings[RING_TASKS];
	return meter->stream && event_runs_on(meter, (int)core->cpu) ? &core->rings[RING_SAMPLES]
								     : NULL;
}

static int connect_event(struct perf *perf, struct open_event *event)
{
	if (!event->ring)
		return 0;
	if (ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, event->ring->watch.fd) < 0 ||
	    ioctl(event->fd, PERF_EVENT_IOC_ID, &event->id) < 0 ||
	    (event->meter->tracepoint &&
	     ioctl(event->fd, PERF_EVENT_IOC_SET_FILTER, BLOCKING_FILTER) < 0))
		return errno;
	uint64_t number = (uint64_t)(event->meter - perf->meters.items) + 1;
	return map_put(&perf->origins, event->id, (uint64_t)event->attachment << 32 | number)
		       ? 0
		       : ENOMEM;
}

static int open_event(struct perf *perf, struct open_event event, pid_t tid, int cpu)
{
	struct perf_event_attr attributes = event_for_meter(&perf->plan, event.meter, cpu);
	// A command that is held back is still a copy of the daemon, whose doings nobody wants.
	attributes.disabled = attributes.enable_on_exec = event.meter->kind != METER_TASKS &&
							  !perf->armed &&
							  tid == perf->context->command_pid;
	AUTO_CLOSE int fd = event.fd = event_open(&attributes, tid, cpu);
	if (fd < 0)
		return errno;
	if (descriptors_run_short(fd))
		return EMFILE;
	event.ring = event.core ? ring_for(event.meter, event.core) : NULL;
	event.is_counted &= event.meter->counter != 0;
	int errnum = connect_event(perf, &event);
	if (errnum || !vector_append(&perf->events, event))
		return errnum ? errnum : ENOMEM;
	fd_take(&fd);
	return 0;
}

/*
 * A thread's events outlast a core's absence, and its children can only inherit them. So they are
 * opened on cores that are offline too.
 */
static int open_on_thread(struct perf *perf, struct open_event event, pid_t tid)
{
	const struct meter *meter = event.meter;
	if (meter->kind == METER_EVENT && !meter->stream && !meter->is_per_core)
		return open_event(perf, event, tid, -1);
	vector_for_each(core, &perf->cores) {
		event.core = core;
		int errnum = open_event(perf, event, tid, (int)core->cpu);
		if (errnum && core->is_online)
			return errnum;
	}
	return 0;
}

int events_open_thread(struct perf *perf, pid_t tid, bool is_counted)
{
	struct open_event event = { .attachment = ++perf->attachment_count,
				    .is_counted = is_counted };
	int errnum = 0;
	vector_for_each(meter, &perf->meters) {
		event.meter = meter;
		if (!errnum && !meter_is_uncore(meter) &&
		    (is_counted || meter->stream || meter->kind == METER_TASKS))
			errnum = open_on_thread(perf, event, tid);
	}
	return errnum;
}

static struct error *cannot_open(const struct meter *meter, uint32_t cpu, int errnum)
{
	return error_from_errno(errnum, "cannot start %s on core %u",
				meter->event ? meter->event->spec.name : "sampling", cpu);
}

struct error *events_open_core(struct perf *perf, struct core *core)
{
	vector_for_each(meter, &perf->meters) {
		if (meter_is_uncore(meter) || !event_runs_on(meter, (int)core->cpu))
			continue;
		struct open_event event = { .meter = meter, .core = core, .is_counted = true };
		int errnum = open_event(perf, event, -1, (int)core->cpu);
		if (errnum) {
			events_close_core(perf, core);
			return errnum == ENODEV ? NULL : cannot_open(meter, core->cpu, errnum);
		}
	}
	core->is_watched = true;
	core->opened_ns = clock_now_ns();
	return NULL;
}

/* Their drivers move them to another core when theirs goes offline. */
struct error *events_open_uncore(struct perf *perf)
{
	vector_for_each(meter, &perf->meters) {
		vector_for_each(cpu, &perf->context->cores) {
			if (!meter_is_uncore(meter) || !event_runs_on(meter, (int)*cpu))
				continue;
			struct open_event event = { .meter = meter, .is_counted = true };
			int errnum = open_event(perf, event, -1, (int)*cpu);
			if (errnum)
				return cannot_open(meter, *cpu, errnum);
		}
	}
	return NULL;
}

static void close_event(struct open_event *event)
{
	if (event->ring && event_read(event->fd, &event->reading))
		event->ring->counted_losses += event->reading.lost;
	fd_close(&event->fd);
}

static void drop_closed(struct perf *perf)
{
	size_t kept = 0;
	vector_for_each(event, &perf->events) {
		if (event->fd >= 0)
			perf->events.items[kept++] = *event;
	}
	perf->events.count = kept;
}

/* Their origins stay, since the ring may still hold their samples. */
void events_close_core(struct perf *perf, struct core *core)
{
	core->is_watched = false;
	counts_read(perf);
	vector_for_each(event, &perf->events) {
		if (event->core == core)
			close_event(event);
	}
	drop_closed(perf);
}

/**
 * An attachment's first event hangs up once its thread and all that inherited it have exited. It is
 * closed the time after, when the rings are sure to have been read.
 */
void events_close_finished(struct perf *perf)
{
	counts_read(perf);
	uint32_t attachment = 0;
	bool is_finished = false;
	vector_for_each(event, &perf->events) {
		if (event->attachment != attachment) {
			attachment = event->attachment;
			is_finished = attachment && event->has_hung_up;
			struct pollfd state = { .fd = event->fd };
			event->has_hung_up = poll(&state, 1, 0) > 0 && state.revents & POLLHUP;
		}
		if (is_finished) {
			close_event(event);
			map_remove(&perf->origins, event->id);
		}
	}
	drop_closed(perf);
}

void events_close_all(struct perf *perf)
{
	for (size_t i = perf->events.count; i--;) // in the order that counts_read() needs
		ioctl(perf->events.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
	counts_read(perf);
	vector_for_each(event, &perf->events)
		close_event(event);
	perf->events.count = 0;
}

bool events_have_died(struct perf *perf, struct core *core)
{
	vector_for_each(event, &perf->events) {
		struct event_reading reading;
		if (event->core != core || !event_read(event->fd, &reading))
			continue;
		bool has_stood_still = reading.enabled_ns == event->reading.enabled_ns;
		event->reading = reading;
		if (!has_stood_still)
			core->watched_ns =
				MIN(core->opened_ns + reading.enabled_ns, clock_now_ns());
		return has_stood_still;
	}
	return true;
}
