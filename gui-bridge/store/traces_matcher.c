#include "gui-bridge/store/traces_matcher.h"

#include <event-parse.h>

static unsigned long long print_ellipsis(struct trace_seq *text, unsigned long long *arguments)
{
	(void)arguments;
	trace_seq_puts(text, "...");
	return 0;
}

static struct error *read_format(struct trace_matcher *matcher,
				 const struct trace_rule_record *rule)
{
	tep_set_long_size(matcher->formats, (int)rule->long_size);
	tep_set_file_bigendian(matcher->formats, TEP_LITTLE_ENDIAN);
	// New kernels print the buffers of system calls with it, and old libraries lack it.
	static char array_printer[] = "__print_dynamic_array";
	tep_register_print_function(matcher->formats, print_ellipsis, TEP_FUNC_ARG_VOID,
				    array_printer, TEP_FUNC_ARG_LONG, TEP_FUNC_ARG_LONG,
				    TEP_FUNC_ARG_VOID);
	struct tep_event *event = NULL;
	if (!rule->format.size ||
	    tep_parse_format(matcher->formats, &event, (const char *)rule->format.data,
			     rule->format.size, "board") ||
	    !event)
		return error_create(ERROR_MALFORMED, "its tracepoint's format cannot be read");
	matcher->is_plain = (unsigned)event->flags & TEP_EVENT_FL_FAILED;
	return NULL;
}

struct error *trace_matcher_init(struct trace_matcher *matcher,
				 const struct trace_rule_record *rule)
{
	if (rule->long_size != 4 && rule->long_size != 8)
		return error_create(ERROR_MALFORMED, "the size of its kernel's words is not known");
	AUTO_FREE char *regex = bytes_to_string(rule->regex);
	matcher->formats = tep_alloc();
	if (!regex || !matcher->formats)
		return error_no_memory();
	int status = regcomp(&matcher->regex, regex, REG_EXTENDED);
	if (status) {
		char cause[128];
		regerror(status, &matcher->regex, cause, sizeof(cause));
		return error_create(ERROR_MALFORMED, "its regex is not valid: %s", cause);
	}
	return read_format(matcher, rule);
}

/** Decimal, or hexadecimal after 0x. Values are whole, so a fraction is rounded. */
static bool parse_number(const char *text, int64_t *out)
{
	const char *digits = text + strspn(text, " +-");
	bool is_hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
	char *end;
	*out = (int64_t)strtoull(text, &end, is_hex ? 16 : 10);
	if (end != text && !is_hex && end[0] == '.' && end[1] >= '5' && end[1] <= '9')
		*out = (int64_t)((uint64_t)*out +
				 (digits > text && digits[-1] == '-' ? UINT64_MAX : 1));
	return end != text;
}

static bool find_value(const regex_t *regex, char *text, int64_t *out)
{
	regmatch_t groups[2];
	*out = 1;
	if (regexec(regex, text, regex->re_nsub ? ARRAY_SIZE(groups) : 0, groups, 0))
		return false;
	if (!regex->re_nsub)
		return true;
	if (groups[1].rm_so < 0)
		return false;
	text[groups[1].rm_eo] = '\0';
	return parse_number(text + groups[1].rm_so, out);
}

bool trace_matcher_apply(struct trace_matcher *matcher, void *fields, size_t size, int64_t *out)
{
	struct tep_record record = { .data = fields, .size = (int)size };
	AUTO(trace_seq_destroy) struct trace_seq text;
	trace_seq_init(&text);
	// The plain text has a space before each field.
	tep_print_event(matcher->formats, &text, &record, matcher->is_plain ? "%s:%s" : "%s: %s",
			TEP_PRINT_NAME, matcher->is_plain ? TEP_PRINT_INFO_RAW : TEP_PRINT_INFO);
	trace_seq_terminate(&text);
	return text.state == TRACE_SEQ__GOOD && find_value(&matcher->regex, text.buffer, out);
}
