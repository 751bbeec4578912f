/* The format of an image that a program showed, which only its content can tell. */
#pragma once

#include "gui-bridge/store/visuals.h"

struct visual_type {
	const char *name;
	const char *extension; // without the dot
};

/** Never NULL: what is no PNG, GIF, JPEG, BMP or TIFF is "unknown", with the extension "bin". */
const struct visual_type *visual_type_of(const struct store_visual *visual);
