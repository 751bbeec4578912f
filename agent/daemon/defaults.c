#include "agent/daemon/defaults.h"

static bool has(const struct properties *properties, const char *key)
{
	return properties_get(properties, key, NULL) != NULL;
}

static bool has_target(const struct properties *properties)
{
	return has(properties, "command") || has(properties, "pid") || has(properties, "process");
}

/** Other settings are simply applied first, so the host's value replaces theirs or adds to it. */
static bool is_overruled(const char *key, const struct properties *start)
{
	if (!strcmp(key, "command") || !strcmp(key, "pid") || !strcmp(key, "process"))
		return has_target(start);
	if (!strcmp(key, "event"))
		return has(start, "event");
	if (!strcmp(key, "counter") || !strcmp(key, "optional_counter"))
		return properties_contain(start, "default_counters", "no");
	if (!strcmp(key, "inherit"))
		return properties_contain(start, "system_wide", "yes");
	return false;
}

struct error *defaults_merge(const struct properties *defaults, const struct properties *start,
			     struct settings *out)
{
	// A variable such as LD_PRELOAD, or a folder, would let the host choose the code that runs.
	if (has(defaults, "command") && !has_target(start) &&
	    (has(start, "env") || has(start, "cwd")))
		return error_create(ERROR_FAILED,
				    "the board runs a command of its own, whose folder "
				    "and variables a host may not set");
	properties_for_each(property, defaults) {
		if (!is_overruled(property->key, start))
			TRY(settings_set(out, property->key, property->value));
	}
	TRY(settings_from_properties(out, start));
	if (properties_contain(defaults, "system_wide", "no") && !out->system_wide &&
	    !settings_has_target(out))
		return error_create(
			ERROR_FAILED,
			"gatord was started with -S no or -I, and there is nothing to follow; "
			"give a command, --pid, --process or --system-wide");
	return NULL;
}
