/* A catalog while its files are read. Only the catalog's own parts include this. */
#pragma once

#include "protocol/base/intern.h"
#include "protocol/counters/catalog.h"
#include "protocol/xml/attributes.h"

struct draft_event {
	struct catalog_event event;
	const struct xml_element *element;
	uint32_t keys[2]; // by which a later file replaces it, or INTERN_NONE
};

struct draft_category {
	const char *name;
	const char *counter_set;
	unsigned traits; // the defaults of its events
};

struct draft_option_set {
	const char *category;
	const char *name;
	const struct xml_element *element;
};

/** The documents that are added must outlive it. */
struct draft {
	struct catalog *catalog;
	VECTOR(struct draft_event) events;
	VECTOR(struct draft_category) categories;
	VECTOR(struct draft_option_set) option_sets;
	struct intern keys;
	VECTOR(const struct xml_element *) owners; // for each key, the last event that had it
};

void draft_deinit(struct draft *draft);

/** A copy that lasts as long as the catalog. NULL gives NULL, and a failure goes to @p reader. */
const char *draft_keep(struct draft *draft, struct xml_reader *reader, const char *text);

/** The same for the attribute counter_set, without its "_cnt". */
const char *draft_keep_counter_set(struct draft *draft, struct xml_reader *reader);

/** Every PMU must come before the first event, for ${cluster}. */
struct error *draft_add_pmus(struct draft *draft, const struct xml_element *root);
struct error *draft_add_events(struct draft *draft, const struct xml_element *root, bool trusted);

/** Adds an event, in the place of any from an earlier file that is the same one. */
struct error *draft_add_event(struct draft *draft, const struct xml_element *element,
			      const struct catalog_event *event);

/** Gives the catalog the events that were not replaced. */
struct error *draft_finish(struct draft *draft);

/** Fails if a formula depends on itself. */
struct error *draft_check_cycles(const struct draft *draft);
