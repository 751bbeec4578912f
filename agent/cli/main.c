/* gatord: the board's program. It only picks what to do. */
#include "agent/cli/arguments.h"
#include "agent/standalone/standalone.h"

static struct error *serve(const struct arguments *arguments)
{
	struct daemon_config config = arguments->daemon;
	AUTO(user_deinit) struct user user = { 0 };
	if (arguments->allow_command) {
		TRY(user_for_commands(arguments->run_as, &user));
		config.run_as = &user;
	}
	return daemon_run(&config);
}

static struct error *run(char **words, enum exit_status *status)
{
	AUTO(arguments_deinit) struct arguments arguments;
	TRY(arguments_parse(words, &arguments));
	switch (arguments.action) {
	case ACTION_SERVE:
		return serve(&arguments);
	case ACTION_SERVE_PRIVATELY:
		return daemon_serve_private(arguments.private_fd);
	case ACTION_RECORD:
		return standalone_record(&arguments.settings, arguments.output, arguments.force,
					 status);
	case ACTION_SHOW_KEY:
		return daemon_show_key(arguments.daemon.key_file);
	case ACTION_SHOW_HELP:
		arguments_print_help();
		break;
	case ACTION_SHOW_VERSION:
		puts("gatord " GHARIAL_VERSION);
		break;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	console_init("gatord");
	enum exit_status status = EXIT_STATUS_OK;
	struct error *error = run(argv + (argc > 0), &status);
	return (int)(error ? console_finish(error) : status);
}
