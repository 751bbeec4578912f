#include "protocol/counters/catalog.h"

struct error *catalog_load(const struct catalog_recipe *recipe, struct catalog *out)
{
	(void)recipe;
	(void)out;
	return NULL;
}

void catalog_deinit(struct catalog *catalog)
{
	vector_for_each(pmu, &catalog->pmus)
		vector_deinit(&pmu->cpuids);
	vector_deinit(&catalog->events);
	vector_deinit(&catalog->pmus);
	arena_deinit(&catalog->text);
}
