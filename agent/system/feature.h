/*
 * Lets a test force the fall-back for a kernel feature that is there:
 * GHARIAL_WITHOUT=NAME[,NAME]... makes gatord act as if it were missing.
 */
#pragma once

#include <stdbool.h>

bool feature_is_allowed(const char *name);
