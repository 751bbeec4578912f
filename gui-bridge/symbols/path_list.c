#include "gui-bridge/symbols/path_list.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>

void path_list_deinit(struct path_list *list)
{
	vector_for_each(path, &list->paths)
		free(*path);
	vector_deinit(&list->paths);
}

struct error *path_list_add(struct path_list *list, const char *format, ...)
{
	if (!vector_reserve(&list->paths, list->paths.count + 1))
		return error_no_memory();
	va_list arguments;
	va_start(arguments, format);
	int size = vasprintf(&list->paths.items[list->paths.count], format, arguments);
	va_end(arguments);
	if (size < 0)
		return error_no_memory();
	list->paths.count++;
	return NULL;
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

struct error *path_list_add_entries(struct path_list *list, const char *folder)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_child, alphasort);
	struct error *error = NULL;
	for (int i = 0; i < count; i++) {
		error_keep_first(&error, path_list_add(list, "%s/%s", folder, entries[i]->d_name));
		free(entries[i]);
	}
	return error;
}
