#include "gui-bridge/symbols/warnings.h"

void warnings_deinit(struct warnings *warnings)
{
	intern_deinit(&warnings->lines);
}

struct error *warnings_add(struct warnings *warnings, struct error *problem)
{
	if (problem->code == ERROR_NO_MEMORY)
		return problem;
	uint32_t number = intern_add(&warnings->lines, bytes_from_string(problem->message));
	error_destroy(problem);
	return number == INTERN_NONE ? error_no_memory() : NULL;
}

const char *warnings_take(struct warnings *warnings)
{
	if (warnings->taken == intern_count(&warnings->lines))
		return NULL;
	return intern_string(&warnings->lines, warnings->taken++);
}
