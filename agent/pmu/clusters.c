#include "agent/pmu/clusters.h"

void clusters_describe(const struct catalog *catalog, struct properties *out)
{
	(void)catalog;
	(void)out;
}
