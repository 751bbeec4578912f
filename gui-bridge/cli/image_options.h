/* The --image flag, which every command that resolves addresses takes. */
#pragma once

#include "protocol/base/options.h"
#include "protocol/settings/settings.h"

enum {
	OPTION_IMAGE = 1000
};

/** For a command's table of options. */
#define IMAGE_OPTION_SPECS                                                            \
	{                                                                             \
		OPTION_IMAGE, 0, "image", "FILE|DIR",                                 \
			"look here too for programs, libraries and their debug files" \
	}

/** Adds the value of --image to @p paths, if it exists. */
struct error *image_options_add(string_list *paths, const char *path);
