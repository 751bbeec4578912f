#include "agent/sources/trace/cells.h"

#include <sys/ioctl.h>

#include "agent/sources/perf/event.h"
#include "agent/system/descriptors.h"

static int open_event(struct trace *trace, struct probe *probe, uint32_t cpu)
{
	const struct source_context *context = trace->context;
	bool on_command = probe->scope == SCOPE_COMMAND;
	struct perf_event_attr event = probe_event(probe);
	event.enable_on_exec = on_command;
	event.inherit = on_command && !context->settings->first_threads_only;
	AUTO_CLOSE int fd = event_open(&event, on_command ? context->command_pid : -1, (int)cpu);
	if (fd < 0)
		return errno;
	if (descriptors_run_short(fd))
		return EMFILE;
	if (probe->method != METHOD_COUNT) {
		uint64_t id;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, trace->cores.items[cpu].ring.watch.fd) <
			    0 ||
		    ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
			return errno;
		if (!map_put_pointer(&trace->events, id, probe))
			return ENOMEM;
	}
	if (!on_command && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return errno;
	probe->cells[cpu].fd = fd_take(&fd);
	return 0;
}

static bool has_amounts(const struct probe *probe)
{
	return probe->method == METHOD_COUNT || probe->method == METHOD_SUM;
}

struct error *cell_start(struct trace *trace, struct probe *probe, uint32_t cpu, uint64_t time_ns)
{
	int errnum = open_event(trace, probe, cpu);
	if (errnum == ENODEV) // The core is offline, and we shall hear when it is back.
		return NULL;
	if (errnum)
		return error_advise(error_from_errno(errnum, "cannot count %s", probe->spec.name),
				    "ask for fewer tracepoints, or raise 'ulimit -n' for gatord");
	probe->cells[cpu].reading = 0;
	if (has_amounts(probe))
		probe->cells[cpu].since_ns = time_ns;
	return NULL;
}

/** The hits since the last reading. */
static uint64_t read_hits(struct cell *cell)
{
	uint64_t reading, before = cell->reading;
	if (cell->fd >= 0 && read(cell->fd, &reading, sizeof(reading)) == sizeof(reading))
		cell->reading = reading;
	return cell->reading - before;
}

void cell_stop(struct trace *trace, struct probe *probe, uint32_t cpu)
{
	struct cell *cell = &probe->cells[cpu];
	if (cell->fd < 0)
		return;
	ioctl(cell->fd, PERF_EVENT_IOC_DISABLE, 0);
	if (probe->method == METHOD_COUNT)
		cell->value += read_hits(cell);
	else
		trace->cores.items[cpu].counted_hits += read_hits(cell);
	fd_close(&cell->fd);
}

static void report(struct trace *trace, const struct probe *probe, uint32_t cpu,
		   const struct cell *cell, uint64_t time_ns)
{
	uint64_t span_ns = has_amounts(probe) ? time_ns - MIN(cell->since_ns, time_ns) : 0;
	recorder_add_value(trace->context->recorder,
			   &(struct counter_value){ .time_ns = time_ns,
						    .counter = probe->counter,
						    .core = probe_core(probe, cpu),
						    .value = (int64_t)cell->value,
						    .span_ns = span_ns });
}

void cells_report_amounts(struct trace *trace, struct probe *probe, uint64_t time_ns)
{
	if (!has_amounts(probe))
		return;
	struct cell board = { .since_ns = time_ns };
	for (uint32_t cpu = 0; cpu < trace->cores.count; cpu++) {
		struct cell *cell = &probe->cells[cpu];
		if (probe->method == METHOD_COUNT)
			cell->value += read_hits(cell);
		if (!cell->since_ns)
			continue;
		if (probe_core(probe, cpu) &&
		    (cell->value || board_has_cpu(&trace->context->cores, cpu)))
			report(trace, probe, cpu, cell, time_ns);
		board.value += cell->value;
		board.since_ns = MIN(board.since_ns, cell->since_ns);
		cell->value = 0;
		cell->since_ns = cell->fd >= 0 ? time_ns : 0;
	}
	if (!probe_core(probe, 0))
		report(trace, probe, 0, &board, time_ns);
}

void cells_repeat_levels(struct trace *trace, struct probe *probe, uint64_t time_ns)
{
	if (probe->method != METHOD_EACH || !probe_is_level(probe))
		return;
	probe->last_ns = MAX(probe->last_ns, time_ns);
	for (uint32_t cpu = 0; cpu < trace->cores.count; cpu++) {
		if (probe->cells[cpu].since_ns)
			report(trace, probe, cpu, &probe->cells[cpu], probe->last_ns);
	}
}

void cell_forget_level(struct trace *trace, struct probe *probe, uint32_t cpu, uint64_t time_ns)
{
	if (!probe_is_level(probe) || !probe_core(probe, cpu))
		return;
	probe->cells[cpu].since_ns = 0;
	if (probe->method == METHOD_EACH)
		recorder_add_value(trace->context->recorder,
				   &(struct counter_value){ .time_ns = MAX(time_ns, probe->last_ns),
							    .counter = probe->counter,
							    .core = probe_core(probe, cpu),
							    .missed = VALUE_ALL_MISSED });
}
