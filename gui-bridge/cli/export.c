#include "gui-bridge/cli/commands.h"

struct error *command_export(char **words, enum exit_status *status)
{
	(void)words;
	(void)status;
	return error_create(ERROR_FAILED, "export is not written yet");
}
