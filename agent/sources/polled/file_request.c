#include "agent/sources/polled/file_request.h"

#include <math.h>

#include "protocol/base/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define MAX_NAME_LENGTH 64

static struct error *parse_scale(const char *text, double *out)
{
	char *end;
	*out = strtod(text, &end);
	return *end || !isnormal(*out)
		       ? error_create(ERROR_USAGE, "scale: wants a number other than 0, not '%s'",
				      text)
		       : NULL;
}

static struct error *check_name(const char *name)
{
	size_t size = strspn(name, NAME_CHARACTERS);
	if (size && size <= MAX_NAME_LENGTH && !name[size])
		return NULL;
	return error_create(ERROR_USAGE,
			    "name: wants up to %d letters, digits, dots, dashes and underscores, "
			    "not '%s'",
			    MAX_NAME_LENGTH, name);
}

struct error *file_request_parse(char *text, struct file_request *out)
{
	*out = (struct file_request){ .path = strsep(&text, "=") };
	out->regex = text;
	if (text && !*text)
		return error_create(ERROR_USAGE, "a regex must follow the =");
	for (char *comma; (comma = strrchr(out->path, ',')); *comma = '\0') {
		const char *option = comma + 1;
		if (!strcmp(option, "delta"))
			out->is_total = true;
		else if (text_starts_with(option, "name:"))
			out->name = option + strlen("name:");
		else if (text_starts_with(option, "unit:"))
			out->unit = option + strlen("unit:");
		else if (text_starts_with(option, "scale:"))
			TRY(parse_scale(option + strlen("scale:"), &out->scale));
		else if (!strcmp(option, "name") || !strcmp(option, "unit") ||
			 !strcmp(option, "scale"))
			return error_create(ERROR_USAGE, "write %s:VALUE, since = begins the regex",
					    option);
		else
			break;
	}
	return out->name ? check_name(out->name) : NULL;
}
