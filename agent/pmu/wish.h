/* What a name asks for. Names of one event come out as one wish. */
#pragma once

#include "agent/pmu/groups.h"

#define WISH_NAME_SIZE 200
#define ALL_GROUPS UINT32_MAX

enum wish_kind {
	WISH_NONE,	// it is no event's name
	WISH_ABSENT,	// `name` is a PMU that this board lacks
	WISH_GENERIC,	// `generic`
	WISH_NAMED,	// `name`, from the catalog or a core's sysfs
	WISH_CODE,	// `code`, which has no one name on these cores
	WISH_UNCHECKED, // `code`, of the cores' PMU `device`, to be opened as it was written
	WISH_UNCORE,	// `code`, of `device`
};

struct wish {
	enum wish_kind kind;
	uint32_t groups;   // a bit for each of the hardware's that it covers, or ALL_GROUPS
	const char *scope; // names those groups, unless they are all
	char name[WISH_NAME_SIZE];
	struct generic_event generic;
	struct event_code code;
	struct device *device;
	const struct catalog_event *described; // or NULL
};

/** Loads @p hardware, unless it is the plain name of a software event. */
struct error *wish_parse(struct hardware *hardware, const char *name, struct wish *out);

static inline bool wish_covers(const struct wish *wish, const struct hardware *hardware,
			       const struct group *group)
{
	return wish->groups >> (group - hardware->groups.items) & 1;
}
