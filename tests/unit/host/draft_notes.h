/* Texts, regions, images and jobs for drafts. They are made by draft->next.thread. */
#pragma once

#include "tests/unit/host/draft_counters.h"

static inline uint64_t draft_string(struct draft *draft, const char *text)
{
	draft_add(draft, BLOCK_STRINGS, string, ++draft->strings, bytes_from_string(text));
	return draft->strings;
}

#define draft_note(draft, ms, what, words, ...)                                       \
	do {                                                                          \
		uint64_t text_ = draft_string(draft, words);                          \
		draft_add(draft, BLOCK_ANNOTATIONS, annotation, .time_ns = AT_MS(ms), \
			  .thread = (draft)->next.thread, .kind = ANNOTATION_##what,  \
			  .text = text_, __VA_ARGS__);                                \
		(draft)->annotations++;                                               \
	} while (0)

static inline void draft_region_at(struct draft *draft, uint64_t from_ms, uint64_t to_ms,
				   const char *name)
{
	draft_note(draft, from_ms, REGION_BEGIN, name, .number = from_ms);
	draft_note(draft, to_ms, REGION_END, "", .number = from_ms);
}

#define draft_label(draft, what, called, ...)                                             \
	draft_add(draft, BLOCK_LABELS, label, .kind = LABEL_##what, .name = TEXT(called), \
		  __VA_ARGS__)

#define draft_job(draft, ms, what, id, words, ...)                                         \
	do {                                                                               \
		uint64_t text_ = draft_string(draft, words);                               \
		draft_add(draft, BLOCK_JOBS, job, .time_ns = AT_MS(ms),                    \
			  .thread = (draft)->next.thread, .step = JOB_##what, .job = (id), \
			  .text = text_, __VA_ARGS__);                                     \
	} while (0)
