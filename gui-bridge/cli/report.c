#include "gui-bridge/cli/commands.h"

struct error *command_report(char **words, enum exit_status *status)
{
	(void)words;
	(void)status;
	return error_create(ERROR_FAILED, "report is not written yet");
}
