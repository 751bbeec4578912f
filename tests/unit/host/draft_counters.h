/* Counters for drafts, and answers cut down to the columns that a test is about. */
#pragma once

#include "protocol/format/schema.h"
#include "tests/unit/host/answer.h"

#define AT_MS(ms) (DRAFT_START_NS + (ms)*NS_PER_MS)
#define ON_CPU(cpu) .core = ((cpu) + 1)

#define draft_counter(draft, number, called, ...) \
	draft_add(draft, BLOCK_COUNTERS, counter, .id = (number), .name = TEXT(called), __VA_ARGS__)

/** A level or an incident. */
#define draft_value(draft, number, ms, amount, ...)                                      \
	draft_add(draft, BLOCK_VALUES, value, .counter = (number), .time_ns = AT_MS(ms), \
		  .value = zigzag_encode((uint64_t)(amount)), __VA_ARGS__)

#define draft_delta(draft, number, from_ms, to_ms, amount, ...)                                 \
	draft_value(draft, number, to_ms, amount, .span_ns = ((to_ms) - (from_ms)) * NS_PER_MS, \
		    __VA_ARGS__)

static inline void draft_end_at(struct draft *draft, uint64_t ms)
{
	draft->elapsed_ns = ms * NS_PER_MS;
	draft_end(draft);
}

#define answer_choose(answer, ...)                                     \
	do {                                                           \
		static const char *const chosen_[] = { __VA_ARGS__ };  \
		(answer)->options.counters = chosen_;                  \
		(answer)->options.counter_count = ARRAY_SIZE(chosen_); \
	} while (0)

static inline void answer_within(struct answer *answer, uint64_t from_ms, uint64_t to_ms)
{
	answer->options.filter.from = (struct filter_time){ true, from_ms * NS_PER_MS, NULL };
	answer->options.filter.to = (struct filter_time){ true, to_ms * NS_PER_MS, NULL };
}

static const char *picked_columns;

/** A line for each row, with spaces between cells, "-" for none and times in milliseconds. */
static inline void print_picked(struct output *output, const struct table *table,
				const struct print_context *context)
{
	for (size_t row = 0; row < table_row_count(table); row++) {
		AUTO_FREE char *names = strdup(picked_columns);
		for (char *rest = names, *name; (name = strsep(&rest, " "));) {
			const struct table_column *column = table_find_column(table->columns, name);
			assert_true(column && column->type != TABLE_MORE);
			const struct cell *cell = &table_row(table, row)[column - table->columns];
			double unit = strstr(name, "_ns") ? NS_PER_MS : 1;
			if (cell->kind == CELL_TEXT)
				buffer_put(&output->buffer, cell->text, cell->size);
			else if (cell->kind == CELL_NONE)
				buffer_put_string(&output->buffer, "-");
			else
				buffer_printf(&output->buffer, "%g", cell_as_real(cell) / unit);
			buffer_put_string(&output->buffer, rest ? " " : "\n");
		}
	}
}

static inline const char *answer_pick(struct answer *answer, const char *view, const char *columns)
{
	picked_columns = columns;
	return answer_view(answer, view, print_picked);
}

#define assert_picks(answer, view, columns, expected) \
	assert_string_equal(answer_pick(answer, view, columns), expected)
