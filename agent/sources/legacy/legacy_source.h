/* The annotations of programs that are linked with Arm's library. */
#pragma once

#include "agent/sources/source.h"

extern const struct source_type legacy_source;
