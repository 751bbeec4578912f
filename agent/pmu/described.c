#include "agent/pmu/described.h"

#include <strings.h>

#define COMMON_SET "Arm_common"

bool described_is_arm(const struct group *group)
{
	return group->cluster->cpuid ||
	       (group->device && spec_aliases_match("armv*", group->device->name));
}

bool described_has_old_driver(const struct group *group)
{
	return group->device && spec_aliases_match("armv[67]_*", group->device->name);
}

bool described_has_common_events(const struct group *group)
{
	const struct catalog_pmu *known = group->cluster->known;
	if (known && known->profile)
		return known->profile[0] != '6';
	return described_is_arm(group) &&
	       !(group->device && spec_aliases_match("armv6_*", group->device->name));
}

static bool is_in(const struct catalog_event *event, const char *set)
{
	return (event->counter_set && !strcasecmp(event->counter_set, set)) ||
	       spec_aliases_match(event->sets, set);
}

bool described_is_hardware(const struct catalog_event *event)
{
	return event->has_code && (event->counter_set || event->sets);
}

bool described_in_set(const struct catalog_event *event, const struct catalog_pmu *pmu)
{
	return pmu && event->has_code && (is_in(event, pmu->counter_set) || is_in(event, pmu->id));
}

static bool is_common(const struct catalog_event *event)
{
	return event->has_code && is_in(event, COMMON_SET);
}

static bool is_own(const struct group *group, const struct catalog_event *event)
{
	return described_in_set(event, group->cluster->known) ||
	       (!group->cluster->known && described_is_arm(group) && event->has_code &&
		is_in(event, "Other"));
}

/** A user's file that adds a few events to a core says nothing of its common ones. */
bool described_in_full(const struct group *group)
{
	vector_for_each(event, &group->catalog->events) {
		if (is_common(event) && described_in_set(event, group->cluster->known))
			return true;
	}
	return false;
}

static const struct catalog_event *find(const struct group *group, const char *name, uint64_t code)
{
	const struct catalog_event *common = NULL;
	vector_for_each(event, &group->catalog->events) {
		if (name ? !spec_has_name(&event->spec, name) : event->code != code)
			continue;
		if (is_own(group, event))
			return event;
		if (!common && is_common(event) && described_has_common_events(group))
			common = event;
	}
	return common;
}

bool described_rules_out(const struct group *group, uint64_t code)
{
	const struct catalog_event *event = find(group, NULL, code);
	return described_in_full(group) && !(event && is_own(group, event));
}

const struct catalog_event *described_by_name(const struct group *group, const char *name)
{
	return find(group, name, 0);
}

const char *described_name_of(const struct group *group, uint64_t code)
{
	if (code == ARM_CYCLE_COUNTER && described_has_old_driver(group))
		return "cycles";
	// An events file in place of the built-in one has its own names for these two.
	if ((code == ARM_CPU_CYCLES || code == ARM_INST_RETIRED) &&
	    described_has_common_events(group))
		return code == ARM_CPU_CYCLES ? "cycles" : "instructions";
	const struct catalog_event *event = find(group, NULL, code);
	if (event)
		return event->spec.name;
	const struct device_event *listed =
		group->device ? device_event_coded(group->device, (struct event_code){ { code } })
			      : NULL;
	return listed ? listed->name : NULL;
}
