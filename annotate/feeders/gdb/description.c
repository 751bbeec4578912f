#include "annotate/feeders/gdb/description.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_FILES 32
#define MAX_REGISTERS 65536
#define MAX_REGISTER_BITS (1u << 20)
#define VALUE_SIZE 128
#define SPACES " \t\r\n"
#define FILE_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/"

struct register_survey {
	description_fetcher *fetch;
	void *context;
	struct register_wish wish;
	unsigned files;
	uint32_t next_number;
	bool is_found;
	uint32_t found;
	uint32_t sizes[MAX_REGISTERS]; // by number, since files need not list them in order
};

/** @p at follows a tag's name. False if the attribute is absent, malformed or too long. */
static bool read_attribute(const char *at, const char *name, char out[static VALUE_SIZE])
{
	for (;;) {
		const char *key = at + strspn(at, SPACES);
		size_t key_size = strcspn(key, SPACES "=<>");
		at = key + key_size + strspn(key + key_size, SPACES);
		if (*at != '=')
			return false;
		at += 1 + strspn(at + 1, SPACES);
		const char *end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
		if (!end)
			return false;
		if (key_size == strlen(name) && !strncmp(key, name, key_size)) {
			size_t size = (size_t)(end - at - 1);
			if (size >= VALUE_SIZE)
				return false;
			memcpy(out, at + 1, size);
			out[size] = '\0';
			return true;
		}
		at = end + 1;
	}
}

static bool parse_below(const char *text, uint32_t limit, uint32_t *out)
{
	char *end;
	unsigned long value = strtoul(text, &end, 0);
	*out = (uint32_t)value;
	return isdigit((unsigned char)*text) && !*end && value < limit;
}

static bool is_wished(struct register_wish wish, const char *name, uint32_t number)
{
	if (wish.has_number)
		return number == wish.number;
	if (wish.name)
		return !strcasecmp(name, wish.name);
	return !strcasecmp(name, "pc") || !strcmp(name, "rip") || !strcmp(name, "eip");
}

/** A register without a number has the one after its predecessor's. */
static bool add_register(struct register_survey *survey, const char *attributes)
{
	char name[VALUE_SIZE], text[VALUE_SIZE];
	uint32_t number = survey->next_number, bits;
	if (!read_attribute(attributes, "name", name) ||
	    !read_attribute(attributes, "bitsize", text) ||
	    !parse_below(text, MAX_REGISTER_BITS, &bits) ||
	    (read_attribute(attributes, "regnum", text) &&
	     !parse_below(text, MAX_REGISTERS, &number)) ||
	    number >= MAX_REGISTERS)
		return false;
	survey->sizes[number] = (bits + 7) / 8;
	survey->next_number = number + 1;
	if (!survey->is_found && is_wished(survey->wish, name, number)) {
		survey->is_found = true;
		survey->found = number;
	}
	return true;
}

/** What follows the name of the tag at @p at, if it has that name. */
static const char *after_tag(const char *at, const char *name)
{
	size_t size = strlen(name);
	return !strncmp(at, name, size) && isspace((unsigned char)at[size]) ? at + size : NULL;
}

static bool survey_file(struct register_survey *survey, const char *name)
{
	// The name goes into a packet, where other characters have meanings.
	if (++survey->files > MAX_FILES || name[strspn(name, FILE_NAME_CHARACTERS)])
		return false;
	char *text = survey->fetch(survey->context, name), included[VALUE_SIZE];
	bool is_sound = text != NULL;
	for (const char *at = text; is_sound && (at = strchr(at, '<')); at++) {
		const char *reg = after_tag(at, "<reg"), *include = after_tag(at, "<xi:include");
		if (reg)
			is_sound = add_register(survey, reg);
		else if (include)
			is_sound = read_attribute(include, "href", included) &&
				   survey_file(survey, included);
		else if (!strncmp(at, "<!--", 4) && !(at = strstr(at, "-->")))
			break;
	}
	free(text);
	return is_sound;
}

bool description_find(description_fetcher *fetch, void *context, struct register_wish wish,
		      struct register_place *out)
{
	struct register_survey *survey = calloc(1, sizeof(*survey));
	if (!survey)
		return false;
	survey->fetch = fetch;
	survey->context = context;
	survey->wish = wish;
	bool is_found = survey_file(survey, "target.xml") && survey->is_found;
	uint64_t offset = 0;
	for (uint32_t number = 0; number < survey->found; number++)
		offset += survey->sizes[number];
	*out = (struct register_place){ survey->found, (size_t)offset,
					survey->sizes[survey->found] };
	free(survey);
	return is_found && offset <= UINT32_MAX && out->size && out->size <= sizeof(uint64_t);
}
