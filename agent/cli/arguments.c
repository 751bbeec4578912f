#include "agent/cli/arguments.h"

enum {
	OPTION_HELP = 1,
	OPTION_VERSION,
	OPTION_SHOW_KEY,
	OPTION_SERVE_FD,
	OPTION_OUTPUT,

	FIRST_SERVING_OPTION,
	OPTION_PORT = FIRST_SERVING_OPTION,
	OPTION_LISTEN,
	OPTION_KEY_FILE,
	OPTION_ALLOW_COMMAND,
	OPTION_RUN_AS,

	FIRST_RECORDING_OPTION,
	OPTION_FORCE = FIRST_RECORDING_OPTION,
	OPTION_RATE,
	OPTION_DURATION,
	OPTION_STACKS,
	OPTION_STACK_SIZE,
	OPTION_PID,
	OPTION_PROCESS,
	OPTION_CWD,
	OPTION_COMMAND,
};

static const struct option_spec specs[] = {
	{ OPTION_PORT, 'p', "port", "PORT", "listen on this port, not 8080; 0 takes a free one" },
	{ OPTION_LISTEN, 0, "listen", "ADDR", "listen on this address, not on all" },
	{ OPTION_KEY_FILE, 0, "key-file", "FILE", "keep the key in this file" },
	{ OPTION_ALLOW_COMMAND, 'a', "allow-command", NULL, "let a paired host run commands" },
	{ OPTION_RUN_AS, 0, "run-as", "USER",
	  "run them as this user, not as the one who\ncalled sudo, or nobody" },
	{ OPTION_SHOW_KEY, 0, "show-key", NULL, "print the key that hosts pair with" },
	{ OPTION_OUTPUT, 'o', "output", "FILE", "take one capture to FILE, without a host" },
	{ OPTION_FORCE, 0, "force", NULL, "overwrite FILE if it exists" },
	{ OPTION_RATE, 'r', "sample-rate", "RATE",
	  "samples per second, or none, low, normal\n(1009, the default) or high" },
	{ OPTION_DURATION, 't', "max-duration", "SECONDS", "stop after this long" },
	{ OPTION_STACKS, 0, "stacks", "MODE", "how to find callers: auto, fp or none" },
	{ OPTION_STACK_SIZE, 0, "stack-size", "BYTES",
	  "bytes of stack to unwind each sample from,\nup to 65528; the default is 32768" },
	{ OPTION_PID, 'i', "pid", "PIDS", "follow these processes and their children" },
	{ OPTION_PROCESS, 'Q', "wait-process", "NAME",
	  "follow processes of this name, now and later" },
	{ OPTION_CWD, 'w', "app-cwd", "DIR", "run the command in this folder" },
	{ OPTION_COMMAND, 'A', "app", "COMMAND...", "run the rest of the line, and follow it" },
	{ OPTION_HELP, 'h', "help", NULL, "show this" },
	{ OPTION_VERSION, 'v', "version", NULL, "show the version" },
	{ OPTION_SERVE_FD, 0, "serve-fd", "FD", NULL }, // how gharial starts a private daemon
	{ 0 },
};

void arguments_print_help(void)
{
	puts("Usage: gatord [-p PORT] [--listen ADDR] [--key-file FILE] [-a] [--run-as USER]\n"
	     "       gatord -o FILE [OPTION]... [-i PIDS | -Q NAME | -A COMMAND...]\n"
	     "       gatord --show-key\n"
	     "Profiles this board for a host that holds its key, or to a file.\n");
	options_print_help(stdout, specs);
	puts("\nExample:\n"
	     "  sudo gatord --allow-command\n"
	     "  sudo gatord -o boot.gcap -t 30");
}

static struct error *take_command(struct settings *settings, struct options *options)
{
	TRY(settings_set(settings, "command", options->value));
	for (; *options->rest; options->rest++)
		TRY(settings_set(settings, "command", *options->rest));
	return NULL;
}

static struct error *take_recording_option(struct arguments *out, struct options *options)
{
	static const char *const keys[] = {
		[OPTION_RATE] = "rate",	    [OPTION_DURATION] = "duration",
		[OPTION_STACKS] = "stacks", [OPTION_STACK_SIZE] = "stack_size",
		[OPTION_PID] = "pid",	    [OPTION_PROCESS] = "process",
		[OPTION_CWD] = "cwd",
	};
	if (options->id == OPTION_COMMAND)
		return take_command(&out->settings, options);
	if (options->id != OPTION_FORCE)
		return settings_set_option(&out->settings, keys[options->id], options);
	out->force = true;
	return NULL;
}

static struct error *take_option(struct arguments *out, const struct options *options)
{
	uint64_t number = 0;
	switch (options->id) {
	case OPTION_HELP:
		out->action = ACTION_SHOW_HELP;
		break;
	case OPTION_VERSION:
		out->action = ACTION_SHOW_VERSION;
		break;
	case OPTION_SHOW_KEY:
		out->action = ACTION_SHOW_KEY;
		break;
	case OPTION_SERVE_FD:
		TRY(options_number(options, STDERR_FILENO + 1, INT32_MAX, &number));
		out->action = ACTION_SERVE_PRIVATELY;
		out->private_fd = (int)number;
		break;
	case OPTION_OUTPUT:
		out->output = options->value;
		break;
	case OPTION_PORT:
		TRY(options_number(options, 0, UINT16_MAX, &number));
		out->daemon.port = (uint16_t)number;
		break;
	case OPTION_LISTEN:
		out->daemon.listen_address = options->value;
		break;
	case OPTION_KEY_FILE:
		out->daemon.key_file = options->value;
		break;
	case OPTION_ALLOW_COMMAND:
		out->allow_command = true;
		break;
	case OPTION_RUN_AS:
		out->run_as = options->value;
		break;
	default:
		return error_create(ERROR_USAGE, "unexpected '%s'; a command goes after -A",
				    options->id == OPTION_DASHES ? "--" : options->value);
	}
	return NULL;
}

/** @p serving and @p recording name an option of each kind that was given, or are NULL. */
static struct error *check(struct arguments *out, const char *serving, const char *recording)
{
	if (out->output && (serving || out->action != ACTION_SERVE))
		return error_create(ERROR_USAGE, "--%s has no use with -o, which serves no host",
				    serving ? serving : "show-key");
	if (!out->output && recording)
		return error_create(ERROR_USAGE,
				    "--%s needs -o FILE; without it, the host says what to record",
				    recording);
	if (out->run_as && !out->allow_command)
		return error_create(ERROR_USAGE, "--run-as needs --allow-command");
	if (out->settings.cwd && !out->settings.command.count)
		return error_create(ERROR_USAGE, "--app-cwd needs a command; put one after -A");
	if (out->output)
		out->action = ACTION_RECORD;
	return NULL;
}

struct error *arguments_parse(char **words, struct arguments *out)
{
	*out = (struct arguments){ .daemon.port = DAEMON_DEFAULT_PORT,
				   .settings = settings_default() };
	const char *serving = NULL, *recording = NULL;
	struct options options = options_make(words, specs);
	while (options_next(&options)) {
		if (options.id >= FIRST_RECORDING_OPTION) {
			recording = options.spec->name;
			TRY(take_recording_option(out, &options));
			continue;
		}
		if (options.id >= FIRST_SERVING_OPTION)
			serving = options.spec->name;
		TRY(take_option(out, &options));
		if (out->action == ACTION_SHOW_HELP || out->action == ACTION_SHOW_VERSION)
			return NULL;
	}
	TRY(options.error);
	return check(out, serving, recording);
}

void arguments_deinit(struct arguments *arguments)
{
	settings_deinit(&arguments->settings);
}
