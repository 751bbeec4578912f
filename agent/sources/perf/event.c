#include "agent/sources/perf/event.h"

#include <sched.h>
#include <sys/syscall.h>

#include "agent/system/board.h"
#include "agent/system/feature.h"
#include "protocol/base/clock.h"

/* PERF_FORMAT_LOST, from Linux 6.0, which older headers lack. */
#define FORMAT_LOST (1u << 4)

#define PRIVILEGE_REMEDY(level) \
	"run gatord as root, or allow it with: sudo sysctl kernel.perf_event_paranoid=" level

struct perf_event_attr event_for_nothing(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.exclude_kernel = true,
		.exclude_hv = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC_RAW,
	};
}

static struct perf_event_attr event_for_records(const struct event_plan *plan)
{
	struct perf_event_attr event = event_for_nothing();
	event.inherit = !plan->whole_board;
	event.read_format = plan->counts_losses ? FORMAT_LOST : 0;
	return event;
}

struct perf_event_attr event_for_tasks(const struct event_plan *plan)
{
	struct perf_event_attr event = event_for_records(plan);
	event.task = event.comm = event.comm_exec = event.mmap = event.mmap2 = true;
	return event;
}

struct perf_event_attr event_for_samples(const struct event_plan *plan)
{
	struct perf_event_attr event = event_for_records(plan);
	event.config = PERF_COUNT_SW_CPU_CLOCK;
	event.sample_period = plan->period_ns;
	event.sample_type |= PERF_SAMPLE_IP | (plan->call_chains ? PERF_SAMPLE_CALLCHAIN : 0);
	event.exclude_idle = true;
	event.exclude_kernel = event.exclude_callchain_kernel = !plan->kernel;
	if (plan->copy_size) {
		event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		event.sample_regs_user = plan->registers->mask;
		event.sample_stack_user = plan->copy_size;
		event.exclude_callchain_user = true;
	}
	return event;
}

int event_open(struct perf_event_attr *event, pid_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

uint64_t event_read_losses(const struct event_plan *plan, int fd)
{
	struct {
		uint64_t value, lost;
	} counts;
	return plan->counts_losses && read(fd, &counts, sizeof(counts)) == sizeof(counts)
		       ? counts.lost
		       : 0;
}

static bool can_open(struct perf_event_attr event, pid_t tid, int cpu)
{
	event.disabled = true;
	AUTO_CLOSE int fd = event_open(&event, tid, cpu);
	return fd >= 0;
}

static void explain_absence(struct source_context *context, int errnum)
{
	long paranoid = board_kernel_setting("perf_event_paranoid", LONG_MIN);
	const char *cause = strerror(errnum);
	const char *remedy = "allow perf_event_open in the container's or service's seccomp filter";
	if (paranoid == LONG_MIN) {
		cause = "this kernel was built without perf events";
		remedy = "use a kernel with CONFIG_PERF_EVENTS=y";
	} else if (paranoid > 2 && errnum == EACCES) {
		cause = "kernel.perf_event_paranoid is above 2";
		remedy = PRIVILEGE_REMEDY("1");
	} else if (errnum == EPERM || errnum == EACCES || errnum == ENOSYS) {
		cause = "perf_event_open is blocked, as by seccomp or a security module";
	} else {
		remedy = "use Linux 4.9 or later, with enough memory and descriptors to spare";
	}
	recorder_add_finding(context->recorder, "no-perf", remedy, "there are no samples: %s",
			     cause);
}

static uint64_t choose_period(struct source_context *context)
{
	long asked = (long)context->settings->rate_hz;
	long limit = MAX(board_kernel_setting("perf_event_max_sample_rate", asked), 1);
	if (asked > limit)
		recorder_add_finding(context->recorder, "rate-limited",
				     "raise it with sysctl, or ask for a lower --rate",
				     "sampling at %ld Hz, not %ld: that is the present "
				     "kernel.perf_event_max_sample_rate",
				     limit, asked);
	return asked ? NS_PER_S / (uint64_t)MIN(asked, limit) : 0;
}

/** Watching cores sees a program from its first instruction, wherever it is started from. */
static bool choose_whole_board(struct source_context *context)
{
	const struct settings *settings = context->settings;
	if (!settings_sees_everything(settings) && !settings->process)
		return false;
	if (feature_is_allowed("perf-whole-board") &&
	    can_open(event_for_nothing(), -1, sched_getcpu()))
		return true;
	if (settings_sees_everything(settings))
		recorder_add_finding(context->recorder, "own-processes-only", PRIVILEGE_REMEDY("0"),
				     "only this user's processes are sampled: "
				     "gatord may not watch the whole board");
	return false;
}

/** uname() would not do: a 32-bit daemon may run on a 64-bit kernel that does not let on. */
static void choose_copies(struct source_context *context, struct event_plan *plan)
{
	plan->copy_size = context->settings->stack_size;
	for (plan->registers = register_layouts; plan->registers->count; plan->registers++) {
		if (feature_is_allowed("perf-stack-copy") &&
		    can_open(event_for_samples(plan), 0, -1))
			return;
	}
	plan->copy_size = 0;
	recorder_add_finding(
		context->recorder, "no-unwinding", "build with -fno-omit-frame-pointer",
		"callers come from frame pointers: gatord cannot unwind on this kernel");
}

bool event_plan_make(struct source_context *context, struct event_plan *out)
{
	if (!can_open(event_for_nothing(), 0, -1)) {
		if (context->settings->rate_hz)
			explain_absence(context, errno);
		return false;
	}
	*out = (struct event_plan){
		.period_ns = choose_period(context),
		.call_chains = context->settings->stacks != STACKS_NONE,
		.max_depth = (uint32_t)board_kernel_setting("perf_event_max_stack",
							    PERF_MAX_STACK_DEPTH),
		.whole_board = choose_whole_board(context),
		.counts_losses = feature_is_allowed("perf-lost-count"),
	};
	out->counts_losses &= can_open(event_for_tasks(out), 0, -1);
	if (!out->period_ns)
		return true;
	out->kernel = true;
	out->kernel = can_open(event_for_samples(out), 0, -1);
	if (!out->kernel)
		recorder_add_finding(context->recorder, "no-kernel-samples", PRIVILEGE_REMEDY("1"),
				     "time in the kernel is left out: gatord may not sample there");
	if (context->settings->stacks == STACKS_AUTO)
		choose_copies(context, out);
	return true;
}
