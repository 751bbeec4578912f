#include "gui-bridge/cli/image_options.h"

struct error *image_options_add(string_list *paths, const char *path)
{
	if (access(path, R_OK) < 0)
		return error_advise(error_from_errno(errno, "cannot read %s", path),
				    "--image wants an ELF file or a folder of them");
	return vector_append(paths, path) ? NULL : error_no_memory();
}
