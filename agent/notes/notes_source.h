/* Lends `notes` and `coprocessors` to the sources before it, and ends each round for them. */
#pragma once

#include "agent/sources/source.h"

extern const struct source_type notes_source;
