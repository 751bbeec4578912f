#include "agent/system/feature.h"

#include <stdlib.h>
#include <string.h>

bool feature_is_allowed(const char *name)
{
	const char *list = getenv("GHARIAL_WITHOUT");
	while (list && *list) {
		size_t length = strcspn(list, ",");
		if (length == strlen(name) && !strncmp(list, name, length))
			return false;
		list += length + (list[length] == ',');
	}
	return true;
}
