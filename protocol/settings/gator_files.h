/*
 * The XML files that gator's users have: session.xml, configuration.xml, events XML and pmus.xml.
 * docs/xml.md says what each attribute does. An error reads "FILE:LINE: CAUSE".
 */
#pragma once

#include "protocol/counters/catalog.h"

/** Reads and checks an events file. @p out is its text as UTF-8, kept in @p arena. */
struct error *gator_files_read_events(const char *path, struct arena *arena, const char **out);

/** The same for a pmus.xml. */
struct error *gator_files_read_pmus(const char *path, struct arena *arena, const char **out);

/** The files that hold settings. All zeros has none. */
struct gator_files {
	const char *session;	    // its path, or NULL
	string_list configurations; // their paths; a later one wins on a clash

	// What gator_files_apply() found. The strings are in the settings' arena.
	string_list images;   // paths from the session's `image` elements, for a host
	string_list warnings; // one line each, for the caller to print
};

void gator_files_deinit(struct gator_files *files);

/**
 * Call it once, after the last flag. It fills in only what the flags left open: their values win,
 * and with a command, pids or a process name among them, the session's command is not run.
 * Otherwise that command is added as `sh -c TEXT`.
 */
struct error *gator_files_apply(struct gator_files *files, struct settings *settings);

/** Appends the events of @p catalog as an events file, which reads back as the same events. */
void gator_files_print_events(const struct catalog *catalog, struct buffer *out);
