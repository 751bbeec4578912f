#include "agent/system/tracefs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "agent/system/tracefs_mount.h"
#include "protocol/base/file.h"

#define MAX_FORMAT_SIZE (64 * KIB)

/** Whether the @p size bytes at @p name name something inside a folder. */
static bool is_plain(const char *name, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (!isalnum((unsigned char)name[i]) && name[i] != '_' && name[i] != '-')
			return false;
	}
	return size > 0 && size <= NAME_MAX;
}

static struct error *explain(int errnum, const char *kind, const char *name)
{
	if (errnum == ENOENT || errnum == ENOTDIR)
		return error_create(ERROR_NOT_FOUND, "this kernel has no %s %s", kind, name);
	if (errnum == EACCES || errnum == EPERM)
		return error_create(ERROR_FAILED, "gatord may not read tracefs");
	return error_from_errno(errnum, "the %s %s cannot be read", kind, name);
}

struct error *tracepoint_load(const char *name, struct tracepoint *out)
{
	AUTO_CLOSE int events = -1;
	TRY(tracefs_open_events(&events));
	const char *slash = strchr(name, '/');
	if (!slash || !is_plain(name, (size_t)(slash - name)) ||
	    !is_plain(slash + 1, strlen(slash + 1)))
		return explain(ENOENT, "tracepoint", name);
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/format", name);
	AUTO_CLOSE int fd = openat(events, path, O_RDONLY | O_CLOEXEC);
	AUTO(buffer_deinit) struct buffer format = { 0 };
	int errnum = fd < 0 ? errno : file_read_fd(fd, MAX_FORMAT_SIZE, &format);
	if (errnum)
		return explain(errnum, "tracepoint", name);
	return tracepoint_parse(buffer_string(&format), out);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct error *add_folders(DIR *folder, struct arena *text, string_list *out)
{
	for (struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || !is_plain(entry->d_name, strlen(entry->d_name)))
			continue;
		const char *name = arena_copy(text, bytes_from_string(entry->d_name));
		if (!name || !vector_append(out, name))
			return error_no_memory();
	}
	vector_sort(out, compare_names);
	return NULL;
}

struct error *tracepoint_list(const char *system, struct arena *text, string_list *out)
{
	AUTO_CLOSE int events = -1;
	TRY(tracefs_open_events(&events));
	if (system && !is_plain(system, strlen(system)))
		return explain(ENOENT, "tracepoints of", system);
	const char *path = system ? system : ".";
	AUTO_CLOSE int fd = openat(events, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder)
		return explain(errno, "tracepoints of", path);
	fd_take(&fd);
	struct error *error = add_folders(folder, text, out);
	closedir(folder);
	return error;
}
