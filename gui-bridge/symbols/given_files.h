/*
 * The ELF files that the user gave with --image or GHARIAL_IMAGE_PATH, by identity and by name.
 * All zeros is an empty set.
 */
#pragma once

#include "gui-bridge/symbols/path_list.h"
#include "gui-bridge/symbols/warnings.h"
#include "protocol/elf/identity.h"

struct given_file {
	char *path;
	struct identity identity;
	bool needs_hash; // it has no build ID, and no image has needed its code hash yet
};

struct given_files {
	struct path_list roots; // files and folders that are yet to be searched
	VECTOR(struct given_file) files;
};

void given_files_deinit(struct given_files *given);

/** Searches the roots. One that is neither a folder nor an ELF file gets a warning. */
struct error *given_files_scan(struct given_files *given, struct warnings *warnings);

/** These append to @p out the paths of scanned files. */
struct error *given_files_with_identity(struct given_files *given, const struct identity *identity,
					struct path_list *out);
struct error *given_files_with_name(const struct given_files *given, const char *base_name,
				    struct path_list *out);
