#include "agent/sources/sched/layout.h"

#include <inttypes.h>
#include <stdio.h>

/* Of common_flags: `enum trace_flag_type`, whose values tools rely on. */
#define FLAG_HARD_INTERRUPT 0x08
#define FLAG_SOFT_INTERRUPT 0x10
#define FLAG_NMI 0x40

const char *const layout_point_names[POINT_COUNT] = {
	[POINT_SWITCH] = "sched/sched_switch",
	[POINT_WAKING] = "sched/sched_waking",
	[POINT_BIRTH] = "sched/sched_wakeup_new",
	[POINT_MOVE] = "sched/sched_migrate_task",
};

static const char *const detail_names[POINT_COUNT] = {
	[POINT_SWITCH] = "prev_state",
	[POINT_WAKING] = "target_cpu",
	[POINT_BIRTH] = "target_cpu",
	[POINT_MOVE] = "dest_cpu",
};

static struct error *copy_field(const struct tracepoint *tracepoint, const char *name,
				struct tracepoint_field *out)
{
	const struct tracepoint_field *field = tracepoint_field(tracepoint, name);
	if (!field)
		return error_create(ERROR_UNSUPPORTED, "it has no field %s", name);
	*out = *field;
	out->name = out->type = NULL;
	return NULL;
}

/**
 * The bits have moved between versions, but `print fmt` gives each its letter, as in { 2, "D" }.
 * Before Linux 4.14 an idle kernel thread is D with N, and since then it is I.
 */
static struct error *learn_states(struct layout *layout, const char *format)
{
	layout->asleep = layout->uninterruptible = layout->no_load = layout->dead = 0;
	for (const char *at = strstr(format, "print fmt:"); at && (at = strchr(at, '{'));) {
		char *rest, letter, quote;
		uint64_t bits = strtoull(++at, &rest, 0);
		if (sscanf(rest, " , \"%c%c", &letter, &quote) != 2 || quote != '"')
			continue;
		layout->asleep |= strchr("STtPI", letter) ? bits : 0;
		layout->uninterruptible |= letter == 'D' ? bits : 0;
		layout->no_load |= letter == 'N' ? bits : 0;
		layout->dead |= strchr("XZx", letter) ? bits : 0;
	}
	if (!layout->asleep || !layout->uninterruptible || !layout->dead)
		return error_create(ERROR_UNSUPPORTED, "it does not say what its states mean");
	return NULL;
}

struct error *layout_learn(struct layout *layout, enum sched_point point,
			   const struct tracepoint *tracepoint)
{
	struct point_layout *out = &layout->points[point];
	bool is_switch = point == POINT_SWITCH;
	out->id = tracepoint->id;
	TRY(copy_field(tracepoint, "common_type", &out->type));
	TRY(copy_field(tracepoint, "common_flags", &out->flags));
	TRY(copy_field(tracepoint, is_switch ? "prev_pid" : "common_pid", &out->current));
	TRY(copy_field(tracepoint, is_switch ? "next_pid" : "pid", &out->other));
	TRY(copy_field(tracepoint, detail_names[point], &out->detail));
	if (!is_switch)
		return NULL;
	TRY(copy_field(tracepoint, "prev_comm", &layout->previous_name));
	TRY(copy_field(tracepoint, "next_comm", &layout->next_name));
	return learn_states(layout, tracepoint->format);
}

struct error *layout_load(struct layout *layout)
{
	for (enum sched_point point = 0; point < POINT_COUNT; point++) {
		AUTO(tracepoint_deinit) struct tracepoint tracepoint = { 0 };
		TRY(tracepoint_load(layout_point_names[point], &tracepoint));
		struct error *error = layout_learn(layout, point, &tracepoint);
		if (error)
			return error_wrap(error, "cannot use %s", layout_point_names[point]);
	}
	return NULL;
}

static enum run_state read_state(const struct layout *layout, uint64_t bits)
{
	if (bits & layout->dead)
		return RUN_DEAD;
	if (bits & layout->uninterruptible)
		return bits & layout->no_load ? RUN_SLEEPING : RUN_IO;
	return bits & layout->asleep ? RUN_SLEEPING : RUN_RUNNABLE;
}

static void read_task(const struct tracepoint_field *field, struct bytes raw, struct who *out)
{
	out->global = (pid_t)tracepoint_read(field, raw);
	out->kind = out->global ? WHO_TASK : WHO_IDLE;
}

static void read_name(const struct tracepoint_field *field, struct bytes raw, struct who *out)
{
	size_t start = field->offset, size = field->size;
	if (size == sizeof(uint32_t)) { // No array is so short: it is a __data_loc.
		uint32_t place = (uint32_t)tracepoint_read(field, raw);
		start = place & UINT16_MAX;
		size = place >> 16;
	}
	if (start <= raw.size && size <= raw.size - start)
		memcpy(out->name, raw.data + start, MIN(size, PROC_NAME_LENGTH));
}

static enum wake_cause read_cause(const struct point_layout *point, struct bytes raw,
				  const struct who *current)
{
	int64_t flags = tracepoint_read(&point->flags, raw);
	if (flags & (FLAG_HARD_INTERRUPT | FLAG_NMI))
		return WAKE_INTERRUPT;
	if (flags & FLAG_SOFT_INTERRUPT)
		return WAKE_SOFT_INTERRUPT;
	// An idle core that polls does an interrupt's work without being interrupted.
	return current->kind == WHO_IDLE ? WAKE_INTERRUPT : WAKE_THREAD;
}

void layout_read(const struct layout *layout, struct bytes raw, struct happening *out)
{
	uint64_t id = (uint64_t)tracepoint_read(&layout->points[POINT_SWITCH].type, raw);
	enum sched_point kind = 0;
	while (kind < POINT_COUNT && layout->points[kind].id != id)
		kind++;
	if (kind == POINT_COUNT)
		return;
	const struct point_layout *point = &layout->points[kind];
	uint64_t detail = (uint64_t)tracepoint_read(&point->detail, raw);
	read_task(&point->current, raw, &out->current);
	read_task(&point->other, raw, &out->other);
	if (kind == POINT_SWITCH) {
		out->kind = HAPPENED_SWITCH;
		out->left = read_state(layout, detail);
		read_name(&layout->previous_name, raw, &out->current);
		read_name(&layout->next_name, raw, &out->other);
	} else if (detail < SCHED_MAX_CORES) {
		out->kind = kind == POINT_MOVE ? HAPPENED_MOVE : HAPPENED_WAKE;
		out->target_cpu = (uint32_t)detail;
		out->cause = kind == POINT_MOVE	   ? WAKE_MOVE
			     : kind == POINT_BIRTH ? WAKE_BIRTH
						   : read_cause(point, raw, &out->current);
	}
}
