/* Which cores are online, as a counter, with a finding for each that went away. */
#pragma once

#include "agent/sources/source.h"

extern const struct source_type cores_source;
