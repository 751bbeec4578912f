/*
 * Prints a tracepoint's records, and finds a value in their text. Neither libtraceevent nor
 * regcomp() stands up to forged input, so only a worker may call this, and nothing here is ever
 * freed.
 */
#pragma once

#include <regex.h>

#include "protocol/base/error.h"
#include "protocol/format/trace_records.h"

struct trace_matcher {
	struct tep_handle *formats;
	regex_t regex;
	bool is_plain; // libtraceevent cannot follow the format, so the text is FIELD=VALUE pairs
};

struct error *trace_matcher_init(struct trace_matcher *matcher,
				 const struct trace_rule_record *rule);

/** False if the text does not match, or its first group is no number. */
bool trace_matcher_apply(struct trace_matcher *matcher, void *fields, size_t size, int64_t *out);
