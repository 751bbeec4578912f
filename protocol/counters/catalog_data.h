/* The files in data/, which the build embeds. */
#pragma once

#include "protocol/base/bytes.h"

struct catalog_data {
	const char *name; // "pmus.xml"
	struct bytes text;
};

/** In order of name, and ending in a NULL one. */
extern const struct catalog_data catalog_data[];
