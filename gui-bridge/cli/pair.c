/* gharial pair: checks a board's key and remembers it. */
#include "gui-bridge/cli/board_access.h"
#include "gui-bridge/cli/commands.h"
#include "protocol/base/options.h"

enum {
	OPTION_HELP = 1
};

static const struct option_spec specs[] = {
	KEY_FILE_OPTION_SPEC,
	{ OPTION_HELP, 'h', "help", NULL, "show this" },
	{ 0 },
};

static void print_help(void)
{
	puts("Usage: gharial pair TARGET [OPTION]...\n"
	     "Checks a board's key and remembers it. TARGET is HOST[:PORT] or [IPV6]:PORT.\n"
	     "The key is asked for at a terminal, and otherwise read from standard input.\n");
	options_print_help(stdout, specs);
	puts("\nExample:\n"
	     "  gharial pair raspberrypi.local\n"
	     "  ssh pi@raspberrypi.local sudo gatord --show-key | gharial pair raspberrypi.local");
}

struct error *command_pair(char **words, enum exit_status *status)
{
	(void)status;
	const char *address = NULL, *key_file = NULL;
	struct options options = options_make(words, specs);
	while (options_next(&options)) {
		if (options.id == OPTION_HELP) {
			print_help();
			return NULL;
		}
		if (options.id == OPTION_KEY_FILE)
			key_file = options.value;
		else if (options.id == OPTION_OPERAND &&
			 address) // It may be a key: do not show it.
			return error_create(ERROR_USAGE, "pair takes one TARGET, and never a key "
							 "as an argument; see gharial pair --help");
		else if (options.id == OPTION_OPERAND)
			address = options.value;
	}
	TRY(options.error);
	if (!address)
		return error_create(ERROR_USAGE, "pair needs a board's address: gharial pair HOST");
	struct target target;
	TRY(target_parse(address, &target));
	return board_access_pair(&target, key_file);
}
