/* Other tools' formats. Each is a file here, and a line in the table in exporter.c. */
#pragma once

#include "gui-bridge/export/output.h"
#include "gui-bridge/query/query.h"

struct export_folder {
	const char *path; // it is made if need be
	bool force;	  // files in it may be replaced
};

/** It has one of the two functions. */
struct exporter {
	const char *name;
	const char *summary;
	struct error *(*write)(struct query *query, struct output *output);
	/** Puts the path of each file that it wrote in @p listing, a line each. */
	struct error *(*write_folder)(struct query *query, const struct export_folder *folder,
				      struct output *listing);
};

extern const struct exporter exporter_folded, exporter_images;

/** All of them, ending in NULL. */
extern const struct exporter *const exporters[];

/** NULL if there is no such format. */
const struct exporter *exporter_find(const char *name);
