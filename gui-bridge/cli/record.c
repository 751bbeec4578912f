#include "gui-bridge/cli/commands.h"

struct error *command_record(char **words, enum exit_status *status)
{
	(void)words;
	(void)status;
	return error_create(ERROR_FAILED, "record is not written yet");
}
