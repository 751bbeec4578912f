#include "agent/sources/trace/recipes.h"

#include <fnmatch.h>

#include "protocol/base/text.h"

#define SECTOR_SIZE 512

/* Gator's names. Of two with one name, the first that the kernel has is used. */
// clang-format off
static const struct recipe built_in[] = {
	{ .spec = { .name = "ftrace_kmem_kmalloc", .title = "Kernel memory",
		    .label = "kmalloc", .unit = "B",
		    .description = "Bytes that kmalloc() handed out" },
	  .tracepoint = "kmem/kmalloc", .field = "bytes_alloc" },
	{ .spec = { .name = "ftrace_ext4_ext4_da_write", .title = "File writes",
		    .label = "ext4", .unit = "B",
		    .description = "Bytes written to ext4 files through the page cache" },
	  .tracepoint = "ext4/ext4_da_write_end", .field = "copied" },
	{ .spec = { .name = "ftrace_f2fs_f2fs_write", .title = "File writes",
		    .label = "F2FS", .unit = "B",
		    .description = "Bytes written to F2FS files through the page cache" },
	  .tracepoint = "f2fs/f2fs_write_end", .field = "copied" },
	{ .spec = { .name = "ftrace_power_clock_set_rate", .title = "Clocks",
		    .label = "Rate set", .unit = "Hz",
		    .description = "The rate that any clock was last set to",
		    .class = COUNTER_ABSOLUTE },
	  .tracepoint = "clk/clk_set_rate", .field = "rate" },
	{ .spec = { .name = "ftrace_power_clock_set_rate", .title = "Clocks",
		    .label = "Rate set", .unit = "Hz",
		    .description = "The rate that any clock was last set to",
		    .class = COUNTER_ABSOLUTE },
	  .tracepoint = "power/clock_set_rate", .field = "state" },
	{ .spec = { .name = "ftrace_power_cpu_idle", .title = "Idle state",
		    .label = "Entered",
		    .description = "A core's idle state plus one, or 0 while it runs",
		    .class = COUNTER_ABSOLUTE, .traits = COUNTER_PER_CORE },
	  .tracepoint = "power/cpu_idle", .field = "state", .is_idle_state = true },
	{ .spec = { .name = "ftrace_power_cpu_frequency", .title = "Frequency changes",
		    .label = "Set", .unit = "Hz",
		    .description = "A core's frequency, from its first change on",
		    .class = COUNTER_ABSOLUTE, .traits = COUNTER_PER_CORE | COUNTER_AVERAGE_CORES,
		    .multiplier = 1000 },
	  .tracepoint = "power/cpu_frequency", .field = "state" },
	{ .spec = { .name = "ftrace_block_block_rq_issue", .title = "Block requests",
		    .label = "Issued", .unit = "B",
		    .description = "Bytes of the requests sent to block devices",
		    .multiplier = SECTOR_SIZE },
	  .tracepoint = "block/block_rq_issue", .field = "nr_sector", .of_board = true },
	{ .spec = { .name = "ftrace_block_block_rq_complete", .title = "Block requests",
		    .label = "Completed", .unit = "B",
		    .description = "Bytes of the requests that block devices completed",
		    .multiplier = SECTOR_SIZE },
	  .tracepoint = "block/block_rq_complete", .field = "nr_sector", .of_board = true },
};
// clang-format on

static bool catalog_has(const struct catalog *catalog, const char *name)
{
	vector_for_each(event, &catalog->events) {
		if (spec_has_name(&event->spec, name))
			return true;
	}
	return false;
}

bool recipes_add_known(const struct catalog *catalog, bool is_trusted, recipe_list *out)
{
	vector_for_each(event, &catalog->events) {
		struct recipe recipe = {
			.spec = event->spec,
			.tracepoint = event->tracepoint ? event->tracepoint : event->enable,
			.field = event->arg,
			.regex = event->regex,
			.is_trusted = is_trusted || event->trusted,
		};
		if (!event->path && (recipe.tracepoint || recipe.regex) &&
		    !vector_append(out, recipe))
			return false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(built_in); i++) {
		if (!catalog_has(catalog, built_in[i].spec.name) &&
		    !vector_append(out, built_in[i]))
			return false;
	}
	return true;
}

bool recipes_can_describe(const char *name)
{
	const char *event = strchr(name, ':');
	// A number after the colon is a PMU's event, as in ARMv8_Cortex_A53_cnt0:0x11.
	return event && !strchr(name, '/') &&
	       event[1 + strspn(event + 1, "0123456789abcdefABCDEFxX")];
}

/** A name, taken apart. */
struct description {
	const char *system, *event, *field;
	bool is_pattern;
	bool is_trusted;
	struct arena *text;
};

/** Takes @p string, which may be NULL, from the heap. */
static const char *keep(struct arena *text, char *string)
{
	const char *kept = string ? arena_copy(text, bytes_from_string(string)) : NULL;
	free(string);
	return kept;
}

static struct error *add_event(const struct description *wanted, const char *system,
			       const char *event, recipe_list *out)
{
	const char *field = wanted->field;
	struct recipe recipe = {
		.spec = { .name = keep(wanted->text,
				       text_format("%s:%s%s%s", system, event, field ? ":" : "",
						   field ? field : "")),
			  .title = keep(wanted->text, text_format("%s:%s", system, event)),
			  .label = field ? field : "Hits",
			  .description = field ? "The sum of a tracepoint's field"
					       : "How often a tracepoint was hit",
			  .traits = COUNTER_PER_CORE },
		.tracepoint = keep(wanted->text, text_format("%s/%s", system, event)),
		.field = field,
		.is_trusted = wanted->is_trusted,
		.origin = wanted->is_pattern ? FROM_PATTERN : FROM_NAME,
	};
	return recipe.spec.name && recipe.spec.title && recipe.tracepoint &&
			       vector_append(out, recipe)
		       ? NULL
		       : error_no_memory();
}

static bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD);
}

static struct error *add_system(const struct description *wanted, const char *system,
				recipe_list *out)
{
	AUTO(arena_deinit) struct arena names = { 0 };
	AUTO(vector_deinit) string_list events = { 0 };
	TRY(tracepoint_list(system, &names, &events));
	vector_for_each(event, &events) {
		if (matches(wanted->event, *event))
			TRY(add_event(wanted, system, *event, out));
	}
	return NULL;
}

struct error *recipes_add_described(const char *name, bool is_trusted, struct arena *text,
				    recipe_list *out)
{
	char *rest = arena_copy(text, bytes_from_string(name));
	if (!rest)
		return error_no_memory();
	struct description wanted = { .is_pattern = strpbrk(name, "*?"),
				      .is_trusted = is_trusted,
				      .text = text };
	wanted.system = strsep(&rest, ":");
	wanted.event = strsep(&rest, ":");
	wanted.field = rest;

	AUTO(arena_deinit) struct arena names = { 0 };
	AUTO(vector_deinit) string_list systems = { 0 };
	TRY(tracepoint_list(NULL, &names, &systems));
	vector_for_each(system, &systems) {
		if (matches(wanted.system, *system) &&
		    !(wanted.is_pattern && !strcmp(*system, "ftrace")))
			TRY(add_system(&wanted, *system, out));
	}
	return NULL;
}
