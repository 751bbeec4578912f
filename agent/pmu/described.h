/* What the catalog says that a group of cores can count. */
#pragma once

#include "agent/pmu/groups.h"

/** Codes that Armv7 and Armv8 share. */
enum {
	ARM_SW_INCR = 0x00,
	ARM_L1D_CACHE = 0x04,
	ARM_INST_RETIRED = 0x08,
	ARM_CPU_CYCLES = 0x11,
	ARM_CHAIN = 0x1e,
	ARM_LAST_COMMON = 0x3f,
	ARM_CYCLE_COUNTER = 0xff, // to the Armv6 and Armv7 drivers
};

bool described_is_arm(const struct group *group);

/** Whether it is under the Armv6 or Armv7 driver, whatever the cores are. */
bool described_has_old_driver(const struct group *group);

/** Whether its codes up to ARM_LAST_COMMON mean what the architecture says. */
bool described_has_common_events(const struct group *group);

/** Whether the catalog lists the events of this very kind of core. */
bool described_in_full(const struct group *group);

/** Whether it does, and @p code is not among them. */
bool described_rules_out(const struct group *group, uint64_t code);

/** Whether @p event is in the counter set of @p pmu. */
bool described_in_set(const struct catalog_event *event, const struct catalog_pmu *pmu);

/** Whether it is an event of any PMU at all. */
bool described_is_hardware(const struct catalog_event *event);

/** One of its own events, or else a common one, which it may lack. NULL if there is neither. */
const struct catalog_event *described_by_name(const struct group *group, const char *name);

/** The name that the catalog, or else sysfs, has for @p code on these cores, or NULL. */
const char *described_name_of(const struct group *group, uint64_t code);
