#include "agent/pmu/pmus.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "agent/pmu/generic.h"

struct entry {
	struct pmu_event event;
	struct generic_event generic;
};

struct pmus {
	VECTOR(struct entry *) entries;
};

struct error *pmus_create(const struct catalog *catalog, struct pmus **out)
{
	(void)catalog;
	*out = calloc(1, sizeof(**out));
	return *out ? NULL : error_no_memory();
}

void pmus_destroy(struct pmus *pmus)
{
	if (!pmus)
		return;
	vector_for_each(entry, &pmus->entries) {
		vector_deinit(&(*entry)->event.parts);
		free(*entry);
	}
	vector_deinit(&pmus->entries);
	free(pmus);
}

struct error *pmus_find(struct pmus *pmus, const char *name, const struct pmu_event **out)
{
	struct generic_event generic;
	*out = NULL;
	if (!generic_find(name, &generic))
		return NULL;
	struct entry *entry = calloc(1, sizeof(*entry));
	if (!entry || !vector_append(&pmus->entries, entry)) {
		free(entry);
		return error_no_memory();
	}
	entry->generic = generic;
	bool is_software = generic.type == PERF_TYPE_SOFTWARE;
	struct pmu_event *event = &entry->event;
	event->kind = is_software ? PMU_SOFTWARE : PMU_CORE;
	event->is_timer = is_software && generic.config <= PERF_COUNT_SW_TASK_CLOCK;
	event->is_in_kernel = is_software && (generic.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
					      generic.config == PERF_COUNT_SW_CPU_MIGRATIONS);
	event->spec = (struct counter_spec){ .name = entry->generic.name,
					     .aliases = generic.aliases,
					     .title = generic.title,
					     .description = generic.description,
					     .unit = event->is_timer ? "ns" : NULL,
					     .traits = COUNTER_PER_CORE | COUNTER_CAN_SAMPLE };
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = generic.type,
					.config = generic.config,
					.disabled = true,
					.exclude_kernel = !event->is_in_kernel };
	AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0)
		event->problem = event->sampling_problem = "the kernel cannot count it";
	*out = event;
	struct pmu_part part = { .type = generic.type, .config = generic.config };
	return vector_append(&event->parts, part) ? NULL : error_no_memory();
}

struct error *pmus_list(struct pmus *pmus, struct offers *offers)
{
	struct generic_event generic;
	for (size_t i = 0; generic_at(i, &generic); i++) {
		const struct pmu_event *event;
		TRY(pmus_find(pmus, generic.name, &event));
		if (event)
			offers_add(offers, &event->spec, event->problem, event->remedy);
	}
	return NULL;
}
