/* The events that Linux names alike on every machine: software, hardware and cache events. */
#pragma once

#include <stdint.h>

#include "protocol/counters/spec.h"

struct generic_event {
	uint32_t type;
	uint64_t config;
	char name[32]; // perf's
	const char *aliases;
	const char *title;
	const char *description;
	const char *mnemonic; // of the Arm event that can stand for it, or NULL
};

/** False beyond the last. */
bool generic_at(size_t index, struct generic_event *out);

/** By its name or an alias. */
bool generic_find(const char *name, struct generic_event *out);

/** The hardware event that perf_event_open numbers so. */
bool generic_find_hardware(uint64_t config, struct generic_event *out);
