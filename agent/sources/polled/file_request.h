/* A counter that is given as /PATH[,name:NAME][,unit:UNIT][,scale:FACTOR][,delta][=REGEX]. */
#pragma once

#include <stdbool.h>

#include "protocol/base/error.h"

/** The strings are NULL where they are absent. */
struct file_request {
	const char *path, *regex, *name, *unit;
	double scale; // 0 if absent
	bool is_total;
};

/** Cuts up @p text, and borrows from it. A comma that begins no option is part of the path. */
struct error *file_request_parse(char *text, struct file_request *out);
