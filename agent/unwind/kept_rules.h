/*
 * The unwind tables that hosts have sent for programs that are stripped on the board. They are kept
 * on disk, so captures without a host have them too.
 */
#pragma once

#include "protocol/elf/identity.h"

/** A regular file with nothing but the image's .debug_frame, not to be trusted. -1 if none. */
int kept_rules_open(const struct identity *identity);

/** Changes whenever this process has been sent tables, so that what lacked them is tried again. */
unsigned kept_rules_version(void);
