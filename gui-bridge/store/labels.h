/* Inside the store: the names that programs give to channels, groups, views and tracks. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/intern.h"
#include "protocol/format/records.h"

struct store;

/** What a label names. See struct label_record. */
struct label_key {
	uint32_t kind;
	uint32_t owner; // of a channel or group, the thread's index; else a user's id
	uint32_t view;
	uint32_t number;
};

struct store_label {
	uint32_t name;	 // in `texts`
	uint32_t parent; // a number, which may have no label, or lead back here
};

/** A summary has none. */
struct store_labels {
	struct intern keys;
	VECTOR(struct store_label) list; // for each key
};

void store_labels_deinit(struct store_labels *labels);

struct error *store_add_label(struct store *store, const struct label_record *record);

/** The last that was given, or NULL. */
const struct store_label *store_find_label(const struct store *store, struct label_key key);
