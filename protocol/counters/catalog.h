/*
 * The counters and PMUs that XML describes: what is built in, then what the daemon's own files add,
 * then what a host sends. It knows nothing of what the board really has.
 */
#pragma once

#include "protocol/counters/spec.h"
#include "protocol/settings/settings.h"

/** What a host may send, of events files and pmus.xml together. */
#define CATALOG_MAX_HOST_FILES 32
#define CATALOG_MAX_HOST_SIZE (8 * MIB)

/**
 * An `event` element. Its strings are NULL where the attribute is absent. One with an option set is
 * followed by one for each option.
 */
struct catalog_event {
	/**
	 * The name is the `counter` attribute, with ${cluster} expanded for each PMU of cores.
	 * Without that it is `mnemonic`, and without either it is made of the title and the name.
	 */
	struct counter_spec spec;
	bool is_fixed; // its name is a `counter` attribute
	const char *category;
	const char *counter_set; // of its category, without "_cnt"
	const char *sets;	 // further counter sets that have it, with spaces between them
	bool has_code;
	uint64_t code;

	const char *path, *regex;	       // of a file; the regex also of a tracepoint
	const char *tracepoint, *arg, *enable; // SYSTEM/EVENT, a field of it, and SYSTEM/EVENT
	bool trusted;			       // it is not from a remote host
};

/** A `pmu` or an `uncore_pmu` element. */
struct catalog_pmu {
	const char *id; // "ARMv8_Cortex_A53"; of an uncore PMU it may hold %d or end in %s
	const char *core_name;
	const char *counter_set; // without "_cnt", and never NULL
	const char *dt_name, *profile;
	VECTOR(uint32_t) cpuids; // such as 0x41d03
	uint32_t counter_count;	 // programmable ones
	bool is_uncore;
	bool has_cycle_counter;
};

struct catalog {
	VECTOR(struct catalog_event) events;
	VECTOR(struct catalog_pmu) pmus;
	struct arena text;
};

/** The daemon's own files, as UTF-8 text that has been checked. All zeros has none. */
struct catalog_files {
	const char *events; // in place of the built-in ones
	string_list more_events;
	string_list pmus;
};

struct catalog_recipe {
	const struct catalog_files *files; // or NULL
	const struct settings *settings;   // for the host's XML
	bool host_is_trusted;
	bool built_in_events; // they take time to read, and a default capture needs none
};

/** @p out must be all zeros. Deinitialize it even if this fails. */
struct error *catalog_load(const struct catalog_recipe *recipe, struct catalog *out);
void catalog_deinit(struct catalog *catalog);

/** Whether the XML in @p settings is within what a host may send. */
struct error *catalog_check_host_size(const struct settings *settings);

struct xml_document;

/** The error that loading this `events` or `pmus` document after the built-in ones would give. */
struct error *catalog_check(const struct xml_document *document);
