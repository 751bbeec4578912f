/*
 * Which counters a capture records: the usual ones, and those that were asked for by name.
 *
 * As it opens, each source goes through the counters that it knows:
 *
 *     if (!choice_wants(choice, &spec))
 *             continue;
 *     if (it cannot be counted here)
 *             choice_refuse(choice, &spec, "load its driver", "%s is missing", path);
 *     else
 *             id = choice_define(choice, &spec);
 *
 * The first source to define a counter has it, so a later one can stand in for one that refused. A
 * name that is itself a description, such as a path or a raw code, is found with choice_next_open()
 * and given a spec with that very name. These calls cannot fail: choice_finish() has the error.
 */
#pragma once

#include "agent/encode/recorder.h"
#include "protocol/counters/catalog.h"

struct choice;

/** Derived counters that were asked for are defined here, and ask for their inputs in turn. */
struct error *choice_create(const struct settings *settings, const struct catalog *catalog,
			    struct recorder *recorder, struct choice **out);
void choice_destroy(struct choice *choice);

/** Whether nobody has defined it yet, and it was asked for or has the trait COUNTER_BY_DEFAULT. */
bool choice_wants(const struct choice *choice, const struct counter_spec *spec);

/** Whether it was asked for by name, or by a pattern such as `hwmon-*`. */
bool choice_names(const struct choice *choice, const struct counter_spec *spec);

/** The next name that no source has defined, or NULL. Begin with a @p cursor of 0. */
const char *choice_next_open(const struct choice *choice, size_t *cursor);

/** Makes the request for @p name, as choice_next_open() gave it, one for @p new_name. */
void choice_rename(struct choice *choice, const char *name, const char *new_name);

/** Copies @p spec into the capture, under the name that it was asked by, and gives its id. */
uint64_t choice_define(struct choice *choice, const struct counter_spec *spec);

/** The name that choice_define() would give it. */
const char *choice_name_for(const struct choice *choice, const struct counter_spec *spec);

/**
 * Says why it cannot be counted. Unless a later source defines it, the capture shows it as not
 * counted, and has a finding too if it was asked for.
 */
void choice_refuse(struct choice *choice, const struct counter_spec *spec, const char *remedy,
		   const char *format, ...) PRINTF_LIKE(4);

/** For a request that is malformed or forbidden: it takes @p error, and the capture fails. */
void choice_fail(struct choice *choice, struct error *error);

/** Once all sources are open. A name that none of them knew is an error or a finding. */
struct error *choice_finish(struct choice *choice);
