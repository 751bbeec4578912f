/* Reads pmus.xml into a draft. */
#include <strings.h>

#include "protocol/counters/catalog_draft.h"

#define MAX_PMUS 512
#define MAX_CPUIDS 64
#define MAX_COUNTERS 1024

static struct error *add_cpuid(struct catalog_pmu *pmu, const struct xml_element *element,
			       const char *attribute)
{
	struct xml_reader reader = { element, NULL };
	xml_required(&reader, attribute);
	uint32_t cpuid = (uint32_t)xml_hex(&reader, attribute, UINT32_MAX, 0);
	TRY(reader.error);
	if (pmu->cpuids.count == MAX_CPUIDS)
		return xml_error(element, NULL, "a PMU has more than %d cpuids", MAX_CPUIDS);
	return vector_append(&pmu->cpuids, cpuid) ? NULL : error_no_memory();
}

static struct error *read_pmu(struct draft *draft, const struct xml_element *element,
			      struct catalog_pmu *pmu)
{
	struct xml_reader reader = { element, NULL };
	pmu->is_uncore = xml_is(element, "uncore_pmu");
	pmu->id = draft_keep(draft, &reader, xml_required(&reader, "id"));
	pmu->core_name = draft_keep(draft, &reader, xml_required(&reader, "core_name"));
	pmu->counter_set = draft_keep_counter_set(draft, &reader);
	if (!pmu->counter_set)
		pmu->counter_set = pmu->is_uncore ? pmu->core_name : pmu->id;
	pmu->dt_name = draft_keep(draft, &reader, xml_text(&reader, "dt_name"));
	pmu->profile = draft_keep(draft, &reader, xml_text(&reader, "profile"));
	xml_required(&reader, "pmnc_counters");
	pmu->counter_count = (uint32_t)xml_number(&reader, "pmnc_counters", MAX_COUNTERS, 0);
	pmu->has_cycle_counter = xml_boolean(&reader, "has_cycles_counter", true);
	bool has_cpuid = xml_text(&reader, "cpuid");
	TRY(reader.error);
	if (has_cpuid)
		TRY(add_cpuid(pmu, element, "cpuid"));
	xml_for_each(child, element)
	{
		if (xml_is(child, "cpuid"))
			TRY(add_cpuid(pmu, child, "id"));
	}
	return NULL;
}

static void give_up_cpuids(struct catalog_pmu *old, const struct catalog_pmu *heir)
{
	size_t kept = 0;
	vector_for_each(cpuid, &old->cpuids) {
		bool is_taken = false;
		vector_for_each(taken, &heir->cpuids)
			is_taken |= *taken == *cpuid;
		if (!is_taken)
			old->cpuids.items[kept++] = *cpuid;
	}
	old->cpuids.count = kept;
}

/** The catalog's last PMU takes its id and cpuids from the first @p earlier, of other files. */
static void take_over(struct catalog *catalog, size_t *earlier)
{
	for (size_t i = *earlier; i--;) {
		struct catalog_pmu *old = &catalog->pmus.items[i];
		const struct catalog_pmu *heir = &catalog->pmus.items[catalog->pmus.count - 1];
		give_up_cpuids(old, heir);
		if (strcasecmp(old->id, heir->id) != 0)
			continue;
		vector_deinit(&old->cpuids);
		memmove(old, old + 1, (--catalog->pmus.count - i) * sizeof(*old));
		--*earlier;
	}
}

struct error *draft_add_pmus(struct draft *draft, const struct xml_element *root)
{
	struct xml_reader reader = { root, NULL };
	xml_choice(&reader, "version", (const struct xml_word[]){ { "2", 2 }, { 0 } }, 2);
	TRY(reader.error);
	struct catalog *catalog = draft->catalog;
	size_t earlier = catalog->pmus.count;
	xml_for_each(element, root)
	{
		if (!xml_is(element, "pmu") && !xml_is(element, "uncore_pmu"))
			continue;
		if (catalog->pmus.count == MAX_PMUS)
			return xml_error(element, NULL, "there are more than %d PMUs", MAX_PMUS);
		if (!vector_resize(&catalog->pmus, catalog->pmus.count + 1))
			return error_no_memory();
		TRY(read_pmu(draft, element, &catalog->pmus.items[catalog->pmus.count - 1]));
		take_over(catalog, &earlier);
	}
	return NULL;
}
