#include "protocol/xml/attributes.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "protocol/base/text.h"

static const struct xml_attribute *find(struct xml_reader *reader, const char *name)
{
	const struct xml_element *element = reader->element;
	const struct xml_attribute *found = NULL;
	for (size_t i = 0; i < element->attribute_count; i++) {
		const struct xml_attribute *attribute = &element->attributes[i];
		if (strcasecmp(attribute->name, name) != 0 || !*attribute->trimmed)
			continue;
		if (found && !reader->error)
			reader->error = xml_error(element, name, "%s is given twice", name);
		found = attribute;
	}
	return found;
}

const char *xml_text(struct xml_reader *reader, const char *name)
{
	const struct xml_attribute *attribute = find(reader, name);
	return attribute ? attribute->trimmed : NULL;
}

const char *xml_exact_text(struct xml_reader *reader, const char *name)
{
	const struct xml_attribute *attribute = find(reader, name);
	return attribute ? attribute->value : NULL;
}

const char *xml_required(struct xml_reader *reader, const char *name)
{
	const char *text = xml_text(reader, name);
	if (!text && !reader->error)
		reader->error = xml_error(reader->element, NULL, "<%s> needs the attribute %s",
					  reader->element->name, name);
	return text ? text : "";
}

void xml_reject(struct xml_reader *reader, const char *name, const char *expected)
{
	const char *text = xml_text(reader, name);
	if (!reader->error)
		reader->error = xml_error(reader->element, name, "%s wants %s, not '%.100s'", name,
					  expected, text ? text : "");
}

static const struct xml_word *match(const struct xml_word *words, const char *text)
{
	while (words->word && strcasecmp(words->word, text) != 0)
		words++;
	return words->word ? words : NULL;
}

bool xml_boolean(struct xml_reader *reader, const char *name, bool fallback)
{
	static const struct xml_word words[] = { { "yes", 1 }, { "y", 1 },     { "true", 1 },
						 { "on", 1 },  { "1", 1 },     { "no", 0 },
						 { "n", 0 },   { "false", 0 }, { "off", 0 },
						 { "0", 0 },   { 0 } };
	const char *text = xml_text(reader, name);
	const struct xml_word *word = text ? match(words, text) : NULL;
	if (text && !word)
		xml_reject(reader, name, "yes or no");
	return word ? word->value : fallback;
}

unsigned xml_choice(struct xml_reader *reader, const char *name, const struct xml_word *words,
		    unsigned fallback)
{
	const char *text = xml_text(reader, name);
	const struct xml_word *word = text ? match(words, text) : NULL;
	if (word || !text)
		return word ? word->value : fallback;
	AUTO(buffer_deinit) struct buffer list = { 0 };
	for (word = words; word->word; word++)
		buffer_printf(&list, "%s%s",
			      word == words  ? ""
			      : word[1].word ? ", "
					     : " or ",
			      word->word);
	xml_reject(reader, name, buffer_string(&list));
	return fallback;
}

static size_t hex_prefix_size(const char *text)
{
	return strncasecmp(text, "0x", 2) ? 0 : 2;
}

static bool parse_hex(const char *digits, uint64_t max, uint64_t *out)
{
	if (!*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
		return false;
	errno = 0;
	*out = strtoull(digits, NULL, 16);
	return !errno && *out <= max;
}

uint64_t xml_number(struct xml_reader *reader, const char *name, uint64_t max, uint64_t fallback)
{
	const char *text = xml_text(reader, name);
	uint64_t value = fallback;
	if (!text || (hex_prefix_size(text) ? parse_hex(text + 2, max, &value)
					    : text_parse_u64(text + (*text == '+'), max, &value)))
		return value;
	char expected[64];
	snprintf(expected, sizeof(expected), "a whole number up to %" PRIu64, max);
	xml_reject(reader, name, expected);
	return fallback;
}

uint64_t xml_hex(struct xml_reader *reader, const char *name, uint64_t max, uint64_t fallback)
{
	const char *text = xml_text(reader, name);
	uint64_t value = fallback;
	if (!text || parse_hex(text + (*text == '#' ? 1 : hex_prefix_size(text)), max, &value))
		return value;
	char expected[64];
	snprintf(expected, sizeof(expected), "a hexadecimal number up to 0x%" PRIx64, max);
	xml_reject(reader, name, expected);
	return fallback;
}

double xml_real(struct xml_reader *reader, const char *name, double fallback)
{
	const char *text = xml_text(reader, name);
	if (!text)
		return fallback;
	char *end;
	double value = strtod(text, &end);
	if (!*end && isfinite(value))
		return value;
	xml_reject(reader, name, "a number such as 0.001");
	return fallback;
}

void xml_put_attribute(struct buffer *out, const char *name, const char *value)
{
	if (!value)
		return;
	buffer_printf(out, " %s=\"", name);
	for (const char *at = value; *at; at++) {
		static const char *const escapes[] = {
			['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"
		};
		unsigned char byte = (unsigned char)*at;
		if (byte < ARRAY_SIZE(escapes) && escapes[byte])
			buffer_put_string(out, escapes[byte]);
		else if (iscntrl(byte))
			buffer_printf(out, "&#%u;", byte);
		else
			buffer_put(out, at, 1);
	}
	buffer_put_string(out, "\"");
}
