#include "agent/sources/cores/cores_source.h"

#include "protocol/base/clock.h"

#define REMEDY "keep the cores online, unless that is what you study"

static const struct counter_spec online_spec = {
	.name = "cpu-online",
	.title = "Cores",
	.label = "Online",
	.description = "1 while a core is online",
	.unit = "cores",
	.class = COUNTER_ABSOLUTE,
	.display = DISPLAY_MINIMUM,
	.traits = COUNTER_PER_CORE | COUNTER_BY_DEFAULT,
};

struct absence {
	uint32_t cpu;
	uint32_t count;
	uint64_t start_ns; // of the last
};

struct cores {
	struct source_context *context;
	uint64_t counter; // or 0
	uint64_t stated_in;
	VECTOR(struct absence) absences; // one for each core that is present
};

static struct error *cores_open(struct source_context *context, void **source)
{
	struct cores *cores = *source = calloc(1, sizeof(*cores));
	if (!cores)
		return error_no_memory();
	cores->context = context;
	if (choice_wants(context->choice, &online_spec))
		cores->counter = choice_define(context->choice, &online_spec);
	AUTO(vector_deinit) cpu_list present = { 0 };
	TRY(board_present_cpus(&context->cores, &present));
	vector_for_each(cpu, &present) {
		if (!vector_append(&cores->absences, ((struct absence){ .cpu = *cpu })))
			return error_no_memory();
	}
	return NULL;
}

static void state(const struct cores *cores, uint32_t cpu, uint64_t time_ns)
{
	struct counter_value value = { .time_ns = time_ns,
				       .counter = cores->counter,
				       .core = cpu + 1,
				       .value = board_has_cpu(&cores->context->cores, cpu) };
	if (cores->counter)
		recorder_add_value(cores->context->recorder, &value);
}

static struct error *cores_collect(void *source, uint64_t until_ns)
{
	(void)until_ns;
	struct cores *cores = source;
	uint64_t epoch = recorder_epoch(cores->context->recorder);
	if (cores->stated_in == epoch)
		return NULL;
	uint64_t time_ns = cores->stated_in ? clock_now_ns() : cores->context->start_ns;
	cores->stated_in = epoch;
	vector_for_each(absence, &cores->absences)
		state(cores, absence->cpu, time_ns);
	return NULL;
}

static void tell(const struct source_context *context, const struct absence *absence,
		 uint64_t end_ns)
{
	char code[32], times[48] = "", end[48] = "on";
	snprintf(code, sizeof(code), "core-offline:%u", absence->cpu);
	if (absence->count > 1)
		snprintf(times, sizeof(times), "%u times, last ", absence->count);
	if (end_ns)
		snprintf(end, sizeof(end), "to %.3f s",
			 (double)(end_ns - context->start_ns) / NS_PER_S);
	recorder_add_finding(context->recorder, code, REMEDY,
			     "core %u was offline %sfrom %.3f s %s", absence->cpu, times,
			     (double)(absence->start_ns - context->start_ns) / NS_PER_S, end);
}

static struct error *cores_changed(void *source, uint32_t cpu, bool is_online)
{
	struct cores *cores = source;
	uint64_t now_ns = clock_now_ns();
	state(cores, cpu, now_ns);
	vector_for_each(absence, &cores->absences) {
		if (absence->cpu != cpu)
			continue;
		if (!is_online || !absence->count) {
			absence->count++;
			absence->start_ns = is_online ? cores->context->start_ns : now_ns;
		}
		tell(cores->context, absence, is_online ? now_ns : 0);
	}
	return NULL;
}

static void cores_destroy(void *source)
{
	struct cores *cores = source;
	vector_deinit(&cores->absences);
	free(cores);
}

static struct error *cores_offer(const struct source_survey *survey)
{
	offers_add(survey->offers, &online_spec, NULL, NULL);
	return NULL;
}

const struct source_type cores_source = {
	.open = cores_open,
	.collect = cores_collect,
	.destroy = cores_destroy,
	.core_changed = cores_changed,
	.list = cores_offer,
};
