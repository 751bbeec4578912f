/* Runs a view or an export on a draft, and gives what a user would read. */
#pragma once

#include "gui-bridge/cli/print.h"
#include "gui-bridge/export/exporter.h"
#include "gui-bridge/query/view.h"
#include "tests/unit/host/draft.h"

/** All zeros to begin. Each question replaces the last one's answer. */
struct answer {
	struct draft draft;
	struct query_options options;
	size_t terminal_width;
	struct buffer text;
	struct buffer notes; // their messages, a line each
};

static inline void answer_deinit(struct answer *answer)
{
	draft_deinit(&answer->draft);
	buffer_deinit(&answer->text);
	buffer_deinit(&answer->notes);
}

/** Without a @p print function, @p name is that of an export format, and otherwise of a view. */
static inline struct error *answer_try(struct answer *answer, const char *name, print_fn *print)
{
	AUTO_DESTROY(store) struct store *store = draft_open(&answer->draft);
	AUTO_DESTROY(resolver) struct resolver *resolver = NULL;
	AUTO(query_deinit) struct query query = { 0 };
	AUTO(table_deinit) struct table table = { 0 };
	AUTO_CLOSE int fd = memfd_create("answer", MFD_CLOEXEC);
	AUTO(output_deinit) struct output output = output_make(fd, "the answer");
	TRY(resolver_create(store, NULL, &resolver));
	TRY(query_init(&query, store, resolver, &answer->options));
	if (print) {
		TRY(view_run(view_find(name), &query, &table));
		print(&output, &table, &(struct print_context){ "a.gcap", answer->terminal_width });
	} else {
		TRY(exporter_find(name)->write(&query, &output));
	}
	TRY(output_finish(&output));

	answer->text.size = answer->notes.size = 0;
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	assert_int_equal(file_read_fd(fd, 16 * MIB, &answer->text), 0);
	vector_for_each(note, &query.notes.list)
		buffer_printf(&answer->notes, "%s\n", note->message);
	return NULL;
}

static inline const char *answer_view(struct answer *answer, const char *view, print_fn *print)
{
	assert_ok(answer_try(answer, view, print));
	return buffer_string(&answer->text);
}

/** A view's rows as CSV, without the header. */
static inline const char *answer_rows(struct answer *answer, const char *view)
{
	const char *text = answer_view(answer, view, print_csv);
	return text + strcspn(text, "\n") + 1;
}

static inline const char *answer_folded(struct answer *answer)
{
	return answer_view(answer, "folded", NULL);
}

/** Drafts a capture of @p payload with one bit flipped. False if that asks for a newer reader. */
static inline bool answer_forge(struct answer *answer, const struct buffer *payload, size_t bit)
{
	draft_epoch(&answer->draft);
	payload->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
	draft_frame(&answer->draft, FRAME_DATA, 0, buffer_bytes(payload));
	payload->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
	AUTO_DESTROY(store) struct store *store = NULL;
	AUTO_DESTROY(error)
	struct error *error = open_bytes(buffer_bytes(&answer->draft.file), STORE_SUMMARY, &store);
	if (error)
		assert_int_equal(error->code, ERROR_UNSUPPORTED);
	return !error;
}
