#include "gui-bridge/export/exporter.h"

const struct exporter *const exporters[] = {
	&exporter_folded,
	&exporter_images,
	NULL,
};

const struct exporter *exporter_find(const char *name)
{
	const struct exporter *const *exporter = exporters;
	while (*exporter && strcmp((*exporter)->name, name) != 0)
		exporter++;
	return *exporter;
}
