/*
 * The unwind tables that hosts have sent for programs that are stripped on the board. They are kept
 * on disk, so captures without a host have them too.
 *
 * A write to an SD card can take long enough to cost samples. So what is added is held in memory,
 * until it is saved at a quiet moment.
 */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/elf/identity.h"

/** The caps on all that is held in memory, and on all that is saved. */
#define KEPT_RULES_MAX_HELD_SIZE (32 * MIB)
#define KEPT_RULES_MAX_SAVED_SIZE (64 * MIB)
#define KEPT_RULES_MAX_COUNT 4096

/** A regular file with nothing but the image's .debug_frame, not to be trusted. -1 if none. */
int kept_rules_open(const struct identity *identity);

/** Changes whenever this process has been sent tables, so that what lacked them is tried again. */
unsigned kept_rules_version(void);

/** Takes the content of @p rules, unless it fails. */
struct error *kept_rules_add(const struct identity *identity, struct buffer *rules);

/** Moves what is held to disk, in place of the oldest there. What cannot be written stays held. */
struct error *kept_rules_save(void);
