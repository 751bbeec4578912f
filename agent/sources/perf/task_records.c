#include "agent/sources/perf/task_records.h"

#include <sys/sysmacros.h>

#include "agent/sources/perf/losses.h"

/* The layouts are those of perf_event_open(2). The kernel terminates the strings. */
struct kernel_fork {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

struct kernel_name {
	struct perf_event_header header;
	int32_t pid, tid;
	char name[];
};

struct kernel_mapping {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, file_offset;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	char path[];
};

static int compare_records(const void *left, const void *right)
{
	const struct task_record *a = left, *b = right;
	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
					: COMPARE(a->offset, b->offset);
}

static struct error *gather_ring(struct perf *perf, struct ring *ring, uint64_t before_ns)
{
	// The kernel tells of a loss only with its next record, which may be long in coming.
	perf->lost_tasks |= ring->was_full && ring_peek(ring);
	for (const struct perf_event_header *record; (record = ring_peek(ring));) {
		struct task_record gathered = { record_trailer(record)->time_ns,
						perf->task_bytes.size };
		if (gathered.time_ns >= before_ns)
			break;
		if (record->type == PERF_RECORD_LOST) {
			losses_add_record(perf, ring, LOST_TASK_RECORDS, record);
			perf->lost_tasks = true;
		} else {
			buffer_put(&perf->task_bytes, record, record->size);
			if (!vector_append(&perf->task_records, gathered))
				return error_no_memory();
		}
		ring_skip(ring, record, gathered.time_ns);
	}
	ring_release(ring);
	return buffer_check(&perf->task_bytes);
}

struct error *task_records_gather(struct perf *perf, uint64_t before_ns)
{
	perf->task_records.count = 0;
	perf->task_bytes.size = 0;
	vector_for_each(core, &perf->cores)
		TRY(gather_ring(perf, &core->rings[RING_TASKS], before_ns));
	vector_sort(&perf->task_records, compare_records);
	return NULL;
}

static void apply_mapping(struct tasks *tasks, uint64_t time_ns, struct kernel_mapping *record)
{
	proc_trim_deleted(record->path);
	tasks_map(tasks, time_ns, record->pid, record->tid,
		  &(struct mapped_file){ .start = record->start,
					 .end = record->start + record->size,
					 .file_offset = record->file_offset,
					 .device = makedev(record->major, record->minor),
					 .inode = record->inode,
					 .inode_generation = record->inode_generation,
					 .path = record->path });
}

static struct error *apply_exit(struct perf *perf, uint64_t time_ns,
				const struct kernel_fork *record)
{
	struct tasks *tasks = perf->context->tasks;
	const struct thread *thread = tasks_exit(tasks, time_ns, record->pid, record->tid);
	if (!thread || perf->plan.whole_board)
		return NULL;
	const struct process *process = thread->process;
	uint64_t birth_ns = thread->tid == process->pid ? process->birth_ns : thread->task.start_ns;
	perf->brief_threads += birth_ns && time_ns - birth_ns < 2 * perf->plan.timer_period_ns;
	return !process->task.end_ns || vector_append(&perf->exited, record->pid)
		       ? NULL
		       : error_no_memory();
}

struct error *task_records_apply(struct perf *perf, const struct task_record *gathered)
{
	struct tasks *tasks = perf->context->tasks;
	uint64_t time_ns = gathered->time_ns;
	void *record = perf->task_bytes.data + gathered->offset;
	const struct kernel_fork *fork = record;
	const struct kernel_name *name = record;
	if (fork->pid <= 0) // Each begins with the pid, which is 0 outside our namespace.
		return NULL;
	switch (fork->header.type) {
	case PERF_RECORD_FORK:
		if (perf->plan.whole_board || perf->plan.inherit)
			tasks_fork(tasks, time_ns, MAX(fork->parent_pid, 0),
				   MAX(fork->parent_tid, 0), fork->pid, fork->tid);
		break;
	case PERF_RECORD_EXIT:
		return apply_exit(perf, time_ns, fork);
	case PERF_RECORD_COMM:
		if (name->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			tasks_exec(tasks, time_ns, name->pid, name->name);
		else
			tasks_rename(tasks, time_ns, name->pid, name->tid, name->name);
		break;
	case PERF_RECORD_MMAP2:
		apply_mapping(tasks, time_ns, record);
		break;
	default:
		break;
	}
	return NULL;
}
