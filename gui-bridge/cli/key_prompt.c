#include "gui-bridge/cli/key_prompt.h"

#include <signal.h>
#include <stdio.h>
#include <termios.h>

static const int fatal_signals[] = { SIGINT, SIGTERM, SIGQUIT, SIGHUP };
static struct termios saved_terminal;

struct error *key_prompt_read(struct key *out)
{
	uint8_t line[256];
	size_t size = 0;
	while (size < sizeof(line) && TEMP_FAILURE_RETRY(read(STDIN_FILENO, line + size, 1)) == 1) {
		if (line[size] == '\n' && size)
			break;
		size += size || (line[size] != '\n' && line[size] != '\r');
	}
	struct error *error = size ? key_parse(bytes_make(line, size), out)
				   : error_create(ERROR_FAILED, "no key was entered");
	explicit_bzero(line, sizeof(line));
	return error ? error_advise(error, "gatord --show-key on the board prints it") : NULL;
}

static void restore_terminal_and_die(int number)
{
	tcsetattr(STDIN_FILENO, TCSANOW, &saved_terminal);
	raise(number); // SA_RESETHAND has brought back the default action.
}

struct error *key_prompt_ask(const char *board_name, struct key *out)
{
	if (tcgetattr(STDIN_FILENO, &saved_terminal) < 0)
		return error_from_errno(errno, "cannot ask for a key at this terminal");
	const struct sigaction restore = { .sa_handler = restore_terminal_and_die,
					   .sa_flags = (int)SA_RESETHAND };
	struct sigaction former[ARRAY_SIZE(fatal_signals)];
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &restore, &former[i]);
	struct termios silent = saved_terminal;
	silent.c_lflag &= ~(tcflag_t)ECHO;
	tcsetattr(STDIN_FILENO, TCSANOW, &silent);

	fprintf(stderr, "Key of %s: ", board_name);
	struct error *error = key_prompt_read(out);
	fputc('\n', stderr);

	tcsetattr(STDIN_FILENO, TCSANOW, &saved_terminal);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &former[i], NULL);
	return error;
}
