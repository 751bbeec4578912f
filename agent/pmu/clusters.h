/* The board's kinds of core. */
#pragma once

#include "agent/system/board.h"
#include "protocol/counters/catalog.h"

struct cluster {
	char name[96];
	uint32_t cpuid;			 // an Arm core's implementer and part number, or 0
	const struct catalog_pmu *known; // or NULL
	cpu_list cpus;			 // online or not
};

typedef VECTOR(struct cluster) cluster_list;

/** Each core is in exactly one. They are in the order of their first cores. */
struct error *clusters_find(const struct catalog *catalog, cluster_list *out);
void clusters_deinit(cluster_list *clusters);

/** Adds a `cluster` for each kind: its cores as sysfs lists them, a space and its name. */
void clusters_describe(const struct catalog *catalog, struct properties *out);
