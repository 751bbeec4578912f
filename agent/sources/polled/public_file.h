/* The files that a remote host may name: those that tell any user of the board about the board. */
#pragma once

#include "protocol/base/error.h"

/**
 * Finds a world-readable regular file on sysfs, or on procfs apart from its processes, by way of
 * folders that anyone may search. Gives an O_PATH descriptor: nothing is opened for real.
 *
 * The error is ERROR_SYSTEM if such a file is merely missing. It tells nothing of any other place.
 */
struct error *public_file_find(const char *path, int *out);
