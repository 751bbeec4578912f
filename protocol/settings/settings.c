#include "protocol/settings/settings.h"

#include <inttypes.h>
#include <strings.h>

#include "protocol/base/clock.h"
#include "protocol/base/text.h"

const char *const settings_keys[] = { "rate",	     "stacks", "stack_size", "duration",
				      "system_wide", "pid",    "process",    "command",
				      "cwd",	     "env",    "label",	     NULL };

static const char *const stacks_names[] = {
	[STACKS_AUTO] = "auto", [STACKS_FRAME_POINTERS] = "fp", [STACKS_NONE] = "none"
};

void settings_deinit(struct settings *settings)
{
	vector_deinit(&settings->pids);
	vector_deinit(&settings->command);
	vector_deinit(&settings->environment);
	vector_deinit(&settings->labels);
}

static struct error *wants(const char *expected, const char *value)
{
	return error_create(ERROR_USAGE, "wants %s, not '%s'", expected, value);
}

static struct error *set_rate(struct settings *settings, const char *value)
{
	// Primes, so that sampling does not keep step with the kernel's tick or a program's loop.
	static const struct {
		const char *name;
		uint32_t hz;
	} named[] = { { "none", 0 },
		      { "low", 101 },
		      { "normal", SETTINGS_DEFAULT_RATE_HZ },
		      { "high", 10007 } };
	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		if (!strcasecmp(value, named[i].name)) {
			settings->rate_hz = named[i].hz;
			return NULL;
		}
	}
	uint64_t hz;
	if (!text_parse_u64(value, SETTINGS_MAX_RATE_HZ, &hz))
		return wants("none, low, normal, high or a rate in Hz up to 100000", value);
	settings->rate_hz = (uint32_t)hz;
	return NULL;
}

static struct error *set_stacks(struct settings *settings, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(stacks_names); i++) {
		if (!strcmp(value, stacks_names[i])) {
			settings->stacks = (enum stacks_mode)i;
			return NULL;
		}
	}
	return wants("auto, fp or none", value);
}

static struct error *set_stack_size(struct settings *settings, const char *value)
{
	uint64_t size;
	if (!text_parse_u64(value, SETTINGS_MAX_STACK_SIZE, &size) ||
	    size < SETTINGS_MIN_STACK_SIZE)
		return error_create(ERROR_USAGE, "wants a number of bytes from %d to %d, not '%s'",
				    SETTINGS_MIN_STACK_SIZE, SETTINGS_MAX_STACK_SIZE, value);
	settings->stack_size = (uint32_t)roundup(size, sizeof(uint64_t)); // as the kernel demands
	return NULL;
}

static struct error *add_pids(struct settings *settings, const char *value)
{
	AUTO_FREE char *copy = strdup(value);
	if (!copy)
		return error_no_memory();
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		uint64_t pid;
		if (!text_parse_u64(word + strspn(word, " "), INT32_MAX, &pid) || !pid)
			return wants("process ids with commas between them", value);
		if (!vector_append(&settings->pids, (pid_t)pid))
			return error_no_memory();
	}
	return NULL;
}

static struct error *add_string(string_list *list, const char *value)
{
	return vector_append(list, value) ? NULL : error_no_memory();
}

static struct error *add_assignment(string_list *list, const char *value)
{
	return value[0] != '=' && strchr(value, '=') ? add_string(list, value)
						     : wants("NAME=VALUE", value);
}

static struct error *set_name(const char **field, const char *value)
{
	*field = value;
	return *value ? NULL : wants("a name", value);
}

struct error *settings_set(struct settings *settings, const char *key, const char *value)
{
	if (!strcmp(key, "rate"))
		return set_rate(settings, value);
	if (!strcmp(key, "stacks"))
		return set_stacks(settings, value);
	if (!strcmp(key, "stack_size"))
		return set_stack_size(settings, value);
	if (!strcmp(key, "duration"))
		return text_parse_duration(value, NS_PER_S, &settings->duration_ns)
			       ? NULL
			       : wants("a number of seconds", value);
	if (!strcmp(key, "pid"))
		return add_pids(settings, value);
	if (!strcmp(key, "process"))
		return set_name(&settings->process, value);
	if (!strcmp(key, "command"))
		return add_string(&settings->command, value);
	if (!strcmp(key, "cwd"))
		return set_name(&settings->cwd, value);
	if (!strcmp(key, "env"))
		return add_assignment(&settings->environment, value);
	if (!strcmp(key, "label"))
		return add_assignment(&settings->labels, value);
	if (!strcmp(key, "system_wide"))
		settings->system_wide = !strcmp(value, "yes");
	return NULL;
}

static struct error *name_setting(struct error *cause, const char *prefix, const char *name)
{
	if (!cause || cause->code != ERROR_USAGE)
		return cause;
	struct error *error = error_create(ERROR_USAGE, "%s%s %s", prefix, name, cause->message);
	error_destroy(cause);
	return error;
}

struct error *settings_set_option(struct settings *settings, const char *key,
				  const struct options *options)
{
	return name_setting(settings_set(settings, key, options->value), "--", options->spec->name);
}

void settings_to_properties(const struct settings *settings, struct properties *out)
{
	properties_add_u64(out, "rate", settings->rate_hz);
	properties_add(out, "stacks", stacks_names[settings->stacks]);
	if (settings->stacks == STACKS_AUTO)
		properties_add_u64(out, "stack_size", settings->stack_size);
	if (settings->duration_ns) {
		char seconds[32];
		int size = snprintf(seconds, sizeof(seconds), "%" PRIu64 ".%09" PRIu64,
				    settings->duration_ns / NS_PER_S,
				    settings->duration_ns % NS_PER_S);
		while (seconds[size - 1] == '0')
			size--;
		seconds[size - (seconds[size - 1] == '.')] = '\0';
		properties_add(out, "duration", seconds);
	}
	properties_add(out, "system_wide", settings_sees_everything(settings) ? "yes" : "no");
	vector_for_each(pid, &settings->pids)
		properties_add_u64(out, "pid", (uint64_t)*pid);
	if (settings->process)
		properties_add(out, "process", settings->process);
	vector_for_each(word, &settings->command)
		properties_add(out, "command", *word);
	if (settings->cwd)
		properties_add(out, "cwd", settings->cwd);
	vector_for_each(assignment, &settings->environment)
		properties_add(out, "env", *assignment);
	vector_for_each(label, &settings->labels)
		properties_add(out, "label", *label);
}

struct error *settings_from_properties(struct settings *settings,
				       const struct properties *properties)
{
	properties_for_each(property, properties)
		TRY(name_setting(settings_set(settings, property->key, property->value),
				 "the setting ", property->key));
	return NULL;
}
