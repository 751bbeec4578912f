/* Other tools' formats. Each is a file here, and a line in the table in exporter.c. */
#pragma once

#include "gui-bridge/export/output.h"
#include "gui-bridge/query/query.h"

struct exporter {
	const char *name;
	const char *summary;
	struct error *(*write)(struct query *query, struct output *output);
};

extern const struct exporter exporter_folded;

/** All of them, ending in NULL. */
extern const struct exporter *const exporters[];

/** NULL if there is no such format. */
const struct exporter *exporter_find(const char *name);
