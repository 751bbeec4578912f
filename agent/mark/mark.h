/* gatord --mark: a marker from a script. */
#pragma once

#include "protocol/base/error.h"

/** Sets it in each running capture that the caller can reach. That there is none is no error. */
struct error *mark_set(const char *text);
