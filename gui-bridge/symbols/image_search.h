/* Finds the files of an ELF image on this machine. A file is taken only if its identity matches. */
#pragma once

#include "gui-bridge/symbols/given_files.h"
#include "gui-bridge/symbols/image_file.h"

/** All zeros is an empty set. */
struct image_files {
	VECTOR(struct image_file *) list; // in order of preference, and closed
	struct image_file *code;	  // the one that maps offsets to addresses, or NULL
	bool refused;			  // a file of its name had another identity
};

void image_files_deinit(struct image_files *files);

/** The path of @p image has a terminator after it. */
struct error *image_search(const struct image_record *image, struct given_files *given,
			   struct warnings *warnings, struct image_files *out);
