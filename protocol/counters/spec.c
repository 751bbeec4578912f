#include "protocol/counters/spec.h"

#include <fnmatch.h>
#include <strings.h>

#define MAX_ALIAS_SIZE 256

bool spec_aliases_match(const char *aliases, const char *name)
{
	for (const char *next = aliases ? aliases : ""; *(next += strspn(next, " "));) {
		size_t size = strcspn(next, " ");
		char alias[MAX_ALIAS_SIZE];
		if (size < sizeof(alias)) {
			*(char *)mempcpy(alias, next, size) = '\0';
			if (!fnmatch(alias, name, FNM_CASEFOLD | FNM_NOESCAPE))
				return true;
		}
		next += size;
	}
	return false;
}

bool spec_has_name(const struct counter_spec *spec, const char *name)
{
	return !strcasecmp(spec->name, name) || spec_aliases_match(spec->aliases, name);
}
