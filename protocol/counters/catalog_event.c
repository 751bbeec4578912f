#include "protocol/counters/catalog_event.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "protocol/counters/formula.h"

#define MAX_NAME_SIZE 255
#define COLOR_TAG 0x1bu // the low byte of every colour of the annotation API

static const struct xml_word classes[] = { { "delta", COUNTER_DELTA },
					   { "absolute", COUNTER_ABSOLUTE },
					   { "incident", COUNTER_INCIDENT },
					   { "activity", COUNTER_ACTIVITY },
					   { 0 } };
static const struct xml_word displays[] = {
	{ "accumulate", DISPLAY_ACCUMULATE }, { "hertz", DISPLAY_HERTZ },
	{ "maximum", DISPLAY_MAXIMUM },	      { "minimum", DISPLAY_MINIMUM },
	{ "average", DISPLAY_AVERAGE },	      { 0 }
};
static const struct xml_word compositions[] = {
	{ "stacked", 0 }, { "overlay", COUNTER_OVERLAY }, { "log10", COUNTER_LOGARITHMIC }, { 0 }
};
static const struct xml_word renderings[] = {
	{ "filled", 0 }, { "line", COUNTER_LINE }, { "bar", COUNTER_BAR }, { 0 }
};
static const struct xml_word flags[] = { { "per_cpu", COUNTER_PER_CORE },
					 { "proc", COUNTER_PER_PROCESS },
					 { "average_cores", COUNTER_AVERAGE_CORES },
					 { "percentage", COUNTER_PERCENTAGE },
					 { "default", COUNTER_BY_DEFAULT },
					 { "supports_event_based_sampling", COUNTER_CAN_SAMPLE },
					 { 0 } };

/** The attributes that are kept as they are. */
static const struct {
	const char *name;
	size_t offset;
} texts[] = {
	{ "aliases", offsetof(struct catalog_event, spec.aliases) },
	{ "sets", offsetof(struct catalog_event, sets) },
	{ "title", offsetof(struct catalog_event, spec.title) },
	{ "name", offsetof(struct catalog_event, spec.label) },
	{ "units", offsetof(struct catalog_event, spec.unit) },
	{ "formula", offsetof(struct catalog_event, spec.formula) },
	{ "path", offsetof(struct catalog_event, path) },
	{ "tracepoint", offsetof(struct catalog_event, tracepoint) },
	{ "arg", offsetof(struct catalog_event, arg) },
	{ "enable", offsetof(struct catalog_event, enable) },
	{ "description", offsetof(struct catalog_event, spec.description) },
};

void catalog_event_extend_name(struct buffer *name, const char *text)
{
	bool starts_word = true;
	for (const uint8_t *at = (const uint8_t *)(text ? text : ""); *at; at++) {
		bool is_letter = isalnum(*at) || *at >= 0x80;
		if (is_letter && starts_word && name->size)
			buffer_put_string(name, "-");
		if (is_letter)
			buffer_put_le(name, (uint64_t)tolower(*at), 1);
		starts_word = !is_letter;
	}
}

unsigned catalog_event_read_flags(struct xml_reader *reader, unsigned traits)
{
	for (const struct xml_word *flag = flags; flag->word; flag++) {
		bool is_on = xml_boolean(reader, flag->word, traits & flag->value);
		traits = is_on ? traits | flag->value : traits & ~flag->value;
	}
	return traits;
}

static void read_name(struct draft *draft, struct xml_reader *reader, struct catalog_event *event)
{
	struct counter_spec *spec = &event->spec;
	const char *counter = xml_text(reader, "counter"), *mnemonic = xml_text(reader, "mnemonic");
	AUTO(buffer_deinit) struct buffer made = { 0 };
	event->is_fixed = counter;
	if (counter && mnemonic) {
		buffer_printf(&made, "%s%s%s", mnemonic, spec->aliases ? " " : "",
			      spec->aliases ? spec->aliases : "");
		spec->aliases = draft_keep(draft, reader, buffer_string(&made));
	} else if (!counter && !mnemonic) {
		catalog_event_extend_name(&made, spec->title);
		catalog_event_extend_name(&made, spec->label);
	}
	spec->name = draft_keep(draft, reader,
				counter	   ? counter
				: mnemonic ? mnemonic
					   : buffer_string(&made));
	error_keep_first(&reader->error, buffer_check(&made));
	if (!*spec->name)
		xml_required(reader, "counter");
	if (*spec->name == '/')
		xml_reject(reader, counter ? "counter" : "mnemonic",
			   "a name such as filesystem_load, with the file in the attribute path");
	if ((counter || mnemonic) && strlen(spec->name) > MAX_NAME_SIZE)
		xml_reject(reader, counter ? "counter" : "mnemonic", "a shorter name");
}

static void read_looks(struct xml_reader *reader, unsigned traits, struct counter_spec *spec)
{
	spec->class = xml_choice(reader, "class", classes, 0);
	spec->display = xml_choice(reader, "display", displays, 0);
	spec->multiplier = xml_real(reader, "multiplier", 0);
	if (spec->multiplier == 0 && xml_text(reader, "multiplier"))
		xml_reject(reader, "multiplier", "a number other than 0");
	spec->traits = catalog_event_read_flags(reader, traits);
	spec->traits |= xml_choice(reader, "series_composition", compositions, 0);
	spec->traits |= xml_choice(reader, "rendering_type", renderings, 0);
	// Only a time can be a share of the time that has passed.
	if (!spec->unit || strcasecmp(spec->unit, "ns") != 0)
		spec->traits &= ~(unsigned)COUNTER_PERCENTAGE;
	if (xml_text(reader, "color"))
		spec->color = __builtin_bswap32((uint32_t)xml_hex(reader, "color", UINT32_MAX, 0) &
						0xffffff) |
			      COLOR_TAG;
}

static bool has_prefix(const char *name, const char *prefix)
{
	return !strncasecmp(name, prefix, strlen(prefix));
}

static struct error *check_source(struct xml_reader *reader, const struct catalog_event *event)
{
	const char *name = event->spec.name;
	if (has_prefix(name, "filesystem_") && !event->spec.formula)
		xml_required(reader, "path");
	if (has_prefix(name, "ftrace_") && !event->tracepoint && !event->enable &&
	    !event->spec.formula)
		xml_required(reader, "regex");
	TRY(TAKE(reader->error));
	if (!event->spec.formula)
		return NULL;
	if (event->path || event->tracepoint || event->has_code)
		return xml_error(reader->element, "formula",
				 "an event with a formula cannot have a path, tracepoint or code");
	AUTO_DESTROY(formula) struct formula *formula = NULL;
	AUTO_DESTROY(error) struct error *error = formula_create(event->spec.formula, &formula);
	return error ? xml_error(reader->element, "formula", "%s", error->message) : NULL;
}

struct error *catalog_event_read(struct draft *draft, const struct xml_element *element,
				 const struct draft_category *category, struct catalog_event *out)
{
	struct xml_reader reader = { element, NULL };
	*out = (struct catalog_event){ .category = category->name,
				       .counter_set = category->counter_set };
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const char *text = draft_keep(draft, &reader, xml_text(&reader, texts[i].name));
		memcpy((char *)out + texts[i].offset, &text, sizeof(text));
	}
	out->regex = draft_keep(draft, &reader, xml_exact_text(&reader, "regex"));
	out->has_code = xml_text(&reader, "event");
	out->code = xml_hex(&reader, "event", UINT64_MAX, 0);
	read_name(draft, &reader, out);
	read_looks(&reader, category->traits, &out->spec);
	return check_source(&reader, out);
}

/** Prints the word whose value is @p value, unless that is the default of 0. */
static void print_word(struct buffer *out, const char *name, const struct xml_word *words,
		       unsigned value)
{
	for (; value && words->word; words++) {
		if (words->value == value)
			xml_put_attribute(out, name, words->word);
	}
}

static void print_looks(const struct counter_spec *spec, struct buffer *out)
{
	print_word(out, "class", classes, spec->class);
	print_word(out, "display", displays, spec->display);
	if (spec->multiplier != 0)
		buffer_printf(out, " multiplier=\"%.15g\"", spec->multiplier);
	for (const struct xml_word *flag = flags; flag->word; flag++)
		xml_put_attribute(out, flag->word, spec->traits & flag->value ? "yes" : NULL);
	print_word(out, "series_composition", compositions,
		   spec->traits & (COUNTER_OVERLAY | COUNTER_LOGARITHMIC));
	print_word(out, "rendering_type", renderings, spec->traits & (COUNTER_LINE | COUNTER_BAR));
	if (spec->color)
		buffer_printf(out, " color=\"0x%08x\"", __builtin_bswap32(spec->color) & 0xffffff);
}

void catalog_event_print(const struct catalog_event *event, struct buffer *out)
{
	buffer_put_string(out, "    <event");
	xml_put_attribute(out, event->is_fixed ? "counter" : "mnemonic", event->spec.name);
	if (event->has_code)
		buffer_printf(out, " event=\"0x%02" PRIx64 "\"", event->code);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const char *text;
		memcpy(&text, (const char *)event + texts[i].offset, sizeof(text));
		xml_put_attribute(out, texts[i].name, text);
	}
	xml_put_attribute(out, "regex", event->regex);
	print_looks(&event->spec, out);
	buffer_put_string(out, "/>\n");
}
