/* gatord's command line. */
#pragma once

#include "agent/daemon/daemon.h"
#include "protocol/settings/settings.h"

enum action {
	ACTION_SERVE,
	ACTION_SERVE_PRIVATELY,
	ACTION_RECORD,
	ACTION_SHOW_KEY,
	ACTION_SHOW_HELP,
	ACTION_SHOW_VERSION,
};

struct arguments {
	enum action action;

	struct daemon_config daemon; // without `run_as`
	bool allow_command;
	const char *run_as;
	int private_fd;

	struct settings settings;
	const char *output;
	bool force;
};

/** @p out borrows from @p words. Deinitialize it even if this fails. */
struct error *arguments_parse(char **words, struct arguments *out);
void arguments_deinit(struct arguments *arguments);

void arguments_print_help(void);
