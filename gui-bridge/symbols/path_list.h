/* A list of paths that owns them. All zeros is an empty one. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/vector.h"

struct path_list {
	VECTOR(char *) paths;
};

void path_list_deinit(struct path_list *list);

struct error *path_list_add(struct path_list *list, const char *format, ...) PRINTF_LIKE(2);

/** Adds the entries of a folder, in order of name. A folder that cannot be read has none. */
struct error *path_list_add_entries(struct path_list *list, const char *folder);
