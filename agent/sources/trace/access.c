#include "agent/sources/trace/access.h"

#include "protocol/base/text.h"

/* docs/tracepoints.md has these lists too. */
static const char *const public_systems[] = {
	"block/", "clk/",   "ext4/",  "f2fs/", "irq/",	   "kmem/",   "napi/",
	"net/",	  "power/", "sched/", "skb/",  "thermal/", "vmscan/", NULL,
};

// clang-format off
static const char *const public_numbers[] = {
	// Amounts
	"budget", "bytes", "bytes_alloc", "bytes_req", "copied", "data_len", "delay", "len",
	"nr_reclaimed", "nr_rq", "nr_scanned", "nr_sector", "order", "runtime", "size", "work",
	// States
	"error", "max_freq", "min_freq", "next_prio", "prev_prio", "prev_state", "prio", "rate",
	"rc", "ret", "state", "target", "temp", "temp_prev",
	// Which core, device or task
	"child_pid", "cpu", "cpu_id", "dest_cpu", "dev", "irq", "next_pid", "old_pid", "orig_cpu",
	"parent_pid", "pid", "prev_pid", "target_cpu", "vec",
	// What every record begins with
	"common_flags", "common_pid", "common_preempt_count", "common_type",
	NULL,
};
// clang-format on

/* A capture names every thread anyway. */
static const char *const public_strings[] = {
	"child_comm", "comm", "next_comm", "parent_comm", "prev_comm", "rwbs", "thermal_zone", NULL,
};

/* In these a `name` is that of a device or a clock. In others it may be a file's. */
static const char *const device_systems[] = { "clk/", "irq/", "net/", "power/", NULL };

static bool is_listed(const char *const *list, const char *name)
{
	while (*list && strcmp(*list, name) != 0)
		list++;
	return *list;
}

static bool is_in_systems(const char *const *systems, const char *tracepoint)
{
	while (*systems && !text_starts_with(tracepoint, *systems))
		systems++;
	return *systems;
}

enum access access_to(const char *tracepoint, bool on_own_command)
{
	// The kernel takes the events off the command if it gains privileges.
	if (on_own_command && (text_starts_with(tracepoint, "syscalls/") ||
			       text_starts_with(tracepoint, "raw_syscalls/")))
		return ACCESS_ALL;
	if (is_in_systems(device_systems, tracepoint))
		return ACCESS_DEVICE;
	return is_in_systems(public_systems, tracepoint) ? ACCESS_PUBLIC : ACCESS_NONE;
}

bool access_allows(enum access access, const struct tracepoint_field *field)
{
	if (access == ACCESS_ALL || access == ACCESS_NONE)
		return access == ACCESS_ALL;
	if (field->is_number)
		return is_listed(public_numbers, field->name);
	return strstr(field->type, "char[") &&
	       (is_listed(public_strings, field->name) ||
		(access == ACCESS_DEVICE && !strcmp(field->name, "name")));
}

/** Gives the end of what it copied. After a string's terminator lie the bytes of older records. */
static size_t copy_part(struct bytes raw, size_t offset, size_t size, bool is_string, uint8_t *out)
{
	offset = MIN(offset, raw.size);
	size = MIN(size, raw.size - offset);
	const uint8_t *part = raw.data + offset;
	memcpy(out + offset, part, is_string ? strnlen((const char *)part, size) : size);
	return offset + size;
}

static size_t copy_field(const struct tracepoint_field *field, struct bytes raw, uint8_t *out)
{
	bool is_relative = text_starts_with(field->type, "__rel_loc");
	bool is_string = strstr(field->type, "char[") && !strstr(field->type, "unsigned");
	if (!is_relative && !text_starts_with(field->type, "__data_loc"))
		return copy_part(raw, field->offset, field->size ? field->size : raw.size,
				 is_string, out);
	size_t end = copy_part(raw, field->offset, field->size, false, out);
	uint32_t place = (uint32_t)tracepoint_read(field, raw);
	size_t data_end = copy_part(raw, (place & 0xffff) + (is_relative ? end : 0), place >> 16,
				    is_string, out);
	return MAX(end, data_end);
}

struct bytes access_copy(const struct probe *probe, struct bytes raw, uint8_t *out)
{
	size_t size = 0;
	memset(out, 0, raw.size);
	vector_for_each(field, &probe->tracepoint.fields) {
		size_t end = access_allows(probe->access, field)
				     ? copy_field(field, raw, out)
				     : MIN((size_t)field->offset + field->size, raw.size);
		size = MAX(size, end);
	}
	return bytes_make(out, size);
}
