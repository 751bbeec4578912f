#include "protocol/base/options.h"

#include <inttypes.h>

#include "protocol/base/text.h"

enum {
	HELP_COLUMN = 28
};

/** Finds the flag that @p word names, and any value attached to it. */
static struct error *options_match(struct options *options, const char *word)
{
	bool is_long = word[1] == '-';
	struct bytes name = bytes_make(word + 2, strcspn(word + 2, "="));
	const struct option_spec *longer = NULL;
	for (const struct option_spec *spec = options->specs; spec->id; spec++) {
		if (is_long ? bytes_equal(name, bytes_from_string(spec->name))
			    : word[1] == spec->letter) {
			const char *attached = is_long	 ? strchr(word, '=')
					       : word[2] ? word + 1
							 : NULL;
			options->spec = spec;
			options->value = attached ? attached + 1 : NULL;
			return NULL;
		}
		if (is_long && spec->help && !longer && !strncmp(spec->name, word + 2, name.size))
			longer = spec;
	}
	int shown = (int)strcspn(word, "=");
	if (longer)
		return error_create(ERROR_USAGE, "unknown option %.*s; did you mean --%s?", shown,
				    word, longer->name);
	return error_create(ERROR_USAGE, "unknown option %.*s; see --help", shown, word);
}

static struct error *options_read_flag(struct options *options, const char *word)
{
	struct error *unknown = options_match(options, word);
	const struct option_spec *spec = options->spec;
	if (!spec)
		return unknown;
	options->id = spec->id;
	if (!spec->value_name && options->value)
		return error_create(ERROR_USAGE, "--%s takes no value", spec->name);
	if (spec->value_name && !options->value) {
		if (!*options->rest)
			return error_create(ERROR_USAGE, "%s needs a value: %s %s", word, word,
					    spec->value_name);
		options->value = *options->rest++;
	}
	return NULL;
}

bool options_next(struct options *options)
{
	if (!*options->rest)
		return false;
	const char *word = *options->rest++;
	options->spec = NULL;
	options->value = word;
	if (options->only_operands || word[0] != '-' || !word[1]) {
		options->id = OPTION_OPERAND;
	} else if (!strcmp(word, "--")) {
		options->id = OPTION_DASHES;
		options->only_operands = true;
	} else {
		options->error = options_read_flag(options, word);
	}
	return !options->error;
}

struct error *options_bad_value(const struct options *options, const char *expected)
{
	return error_create(ERROR_USAGE, "--%s wants %s, not '%s'", options->spec->name, expected,
			    options->value);
}

struct error *options_number(const struct options *options, uint64_t min, uint64_t max,
			     uint64_t *out)
{
	if (text_parse_u64(options->value, max, out) && *out >= min)
		return NULL;
	char expected[80];
	snprintf(expected, sizeof(expected), "a whole number from %" PRIu64 " to %" PRIu64, min,
		 max);
	return options_bad_value(options, expected);
}

void options_print_help(FILE *out, const struct option_spec *specs)
{
	for (const struct option_spec *spec = specs; spec->id; spec++) {
		if (!spec->help)
			continue;
		int width = spec->letter ? fprintf(out, "  -%c, ", spec->letter)
					 : fprintf(out, "      ");
		width += fprintf(out, "--%s", spec->name);
		if (spec->value_name)
			width += fprintf(out, " %s", spec->value_name);
		for (const char *line = spec->help; *line; width = 0) {
			int size = (int)strcspn(line, "\n");
			fprintf(out, "%*s%.*s\n", MAX(HELP_COLUMN - width, 2), "", size, line);
			line += size + (line[size] == '\n');
		}
	}
}
