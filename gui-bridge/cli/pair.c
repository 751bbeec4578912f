#include "gui-bridge/cli/commands.h"

struct error *command_pair(char **words, enum exit_status *status)
{
	(void)words;
	(void)status;
	return error_create(ERROR_FAILED, "pair is not written yet");
}
