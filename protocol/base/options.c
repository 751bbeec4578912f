#include "protocol/base/options.h"

#include <inttypes.h>
#include <strings.h>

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
		if (spec->id == OPTION_HEADING)
			continue;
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

/** For the flag that matched. @p attached is what followed its name in the same word, or NULL. */
static struct error *options_take_flag(struct options *options, const char *word,
				       const char *attached)
{
	const struct option_spec *spec = options->spec;
	options->id = spec->id;
	options->value = attached;
	if (!spec->value_name && attached && (word[1] == '-' || strchr("=-", *attached)))
		return error_create(ERROR_USAGE, "--%s takes no value", spec->name);
	if (!spec->value_name) {
		options->letters = TAKE(options->value);
	} else if (!attached) {
		if (!*options->rest)
			return error_create(ERROR_USAGE, "%s needs a value: %s %s", word, word,
					    spec->value_name);
		options->value = *options->rest++;
	}
	return NULL;
}

static struct error *options_read_flag(struct options *options, const char *word)
{
	struct error *unknown = options_match(options, word);
	return options->spec ? options_take_flag(options, word, options->value) : unknown;
}

static bool options_next_letter(struct options *options)
{
	const char *letters = TAKE(options->letters);
	char word[] = { '-', letters[0], '\0' };
	options->spec = NULL;
	options->error = options_match(options, word);
	if (!options->spec)
		return false;
	options->error = options_take_flag(options, word, letters[1] ? letters + 1 : NULL);
	return !options->error;
}

bool options_next(struct options *options)
{
	if (options->letters)
		return options_next_letter(options);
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

struct error *options_boolean(const struct options *options, bool *out)
{
	static const char *const words[] = { "no", "yes", "n", "y", "false", "true", "0", "1" };
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(options->value, words[i])) {
			*out = i % 2;
			return NULL;
		}
	}
	return options_bad_value(options, "yes or no");
}

void options_print_help(FILE *out, const struct option_spec *specs)
{
	for (const struct option_spec *spec = specs; spec->id; spec++) {
		if (spec->id == OPTION_HEADING)
			fprintf(out, "%s\n", spec->help);
		if (spec->id == OPTION_HEADING || !spec->help)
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
