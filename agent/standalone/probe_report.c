#include "agent/standalone/probe_report.h"

#include <fcntl.h>
#include <stdio.h>

#include "agent/capture/capture.h"
#include "agent/counters/survey.h"
#include "agent/system/board.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define REPORT_NAME "probe_report.json"

/** Empty text is null. */
static void put_member(struct buffer *out, const char *before, const char *name, struct bytes text)
{
	AUTO(buffer_deinit) struct buffer printable = { 0 };
	text_put_printable(&printable, text);
	buffer_printf(out, "%s\"%s\": %s", before, name, text.size ? "\"" : "null");
	for (const char *next = buffer_string(&printable); *next; next++)
		buffer_printf(out, "%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
	buffer_put_string(out, text.size ? "\"" : "");
	out->failed |= printable.failed;
}

static void put_board(struct buffer *out)
{
	AUTO(properties_deinit) struct properties facts = { 0 };
	board_describe(&facts);
	buffer_printf(out, "  \"board\": {\n    \"uid\": %u", (unsigned)geteuid());
	properties_for_each(fact, &facts)
		put_member(out, ",\n    ", fact->key, bytes_from_string(fact->value));
	char level[16];
	file_read_line("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level));
	put_member(out, ",\n    ", "perf_event_paranoid", bytes_from_string(level));
	buffer_put_string(out, "\n  },\n");
	out->failed |= facts.failed;
}

static struct error *discard_frame(struct sink *sink, struct bytes frame)
{
	(void)sink;
	(void)frame;
	return NULL;
}

static struct error *run_dry(const struct settings *settings, const struct catalog_files *files,
			     struct buffer *findings)
{
	pid_t self = getpid();
	struct settings dry = *settings;
	dry.pids.items = &self;
	dry.pids.count = settings_has_target(settings);
	dry.command.count = 0;
	dry.process = NULL;
	// Nobody's stack is copied for a capture that is thrown away.
	if (settings_sees_everything(&dry) && dry.stacks == STACKS_AUTO)
		dry.stacks = STACKS_FRAME_POINTERS;

	AUTO(loop_deinit) struct loop loop;
	TRY(loop_init(&loop));
	struct sink sink = { .write = discard_frame };
	const struct capture_setup setup = {
		.settings = &dry, .loop = &loop, .sink = &sink, .files = files, .is_trusted = true
	};
	AUTO_DESTROY(capture) struct capture *capture = NULL;
	TRY(capture_start(&setup, &capture));
	TRY(capture_finish(capture, NULL));
	vector_for_each(finding, &recorder_notices(capture_recorder(capture))->findings) {
		put_member(findings, findings->size ? ",\n    {" : "\n    {", "code",
			   bytes_from_string(finding->code));
		put_member(findings, ", ", "message", bytes_from_string(finding->message));
		put_member(findings, ", ", "remedy", bytes_from_string(finding->remedy));
		buffer_put_string(findings, "}");
	}
	return buffer_check(findings);
}

static void put_dry_run(struct buffer *out, const struct settings *settings,
			const struct catalog_files *files)
{
	AUTO(buffer_deinit) struct buffer findings = { 0 };
	AUTO_DESTROY(error) struct error *error = run_dry(settings, files, &findings);
	buffer_printf(out, "  \"capture_starts\": %s", error ? "false" : "true");
	put_member(out, ",\n  ", "error", bytes_from_string(error ? error->message : ""));
	buffer_printf(out, ",\n  \"findings\": [%s\n  ],\n", buffer_string(&findings));
}

static struct error *put_counters(struct buffer *out, const struct settings *settings,
				  const struct catalog_files *files)
{
	AUTO(offers_deinit) struct offers offers = { 0 };
	TRY(survey_take(files, settings, true, &offers));
	buffer_put_string(out, "  \"counters\": [");
	vector_for_each(offer, &offers.definitions.all) {
		const struct counter_record *counter = &offer->record.counter;
		put_member(out, offer == offers.definitions.all.items ? "\n    {" : ",\n    {",
			   "name", counter->name);
		buffer_printf(out, ", \"available\": %s", counter->problem.size ? "false" : "true");
		put_member(out, ", ", "problem", counter->problem);
		put_member(out, ", ", "remedy", counter->remedy);
		buffer_put_string(out, "}");
	}
	buffer_put_string(out, "\n  ]\n");
	return NULL;
}

static struct error *save(struct bytes report, bool force)
{
	// Never through a link: root may be running this in a folder that others can write to.
	if (force)
		unlink(REPORT_NAME);
	AUTO_CLOSE int fd = open(REPORT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 && errno == EEXIST && !force)
		return error_create(ERROR_FAILED, REPORT_NAME " exists; overwrite it with --force");
	int errnum = fd < 0 ? errno : file_write_all(fd, report);
	return errnum ? error_from_errno(errnum, "cannot write " REPORT_NAME " in this folder")
		      : NULL;
}

struct error *probe_report_write(const struct settings *settings, const struct catalog_files *files,
				 bool force)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	buffer_put_string(&out, "{\n  \"gatord\": \"" GHARIAL_VERSION "\",\n");
	put_board(&out);
	put_dry_run(&out, settings, files);
	TRY(put_counters(&out, settings, files));
	buffer_put_string(&out, "}\n");
	TRY(buffer_check(&out));
	TRY(save(buffer_bytes(&out), force));
	puts(REPORT_NAME);
	return NULL;
}
