/* The syntax of -C: NAME[:EVENT], with commas between them. */
#pragma once

#include "protocol/settings/settings.h"

/**
 * Adds each to the optional counters, with its event as in `NAME:0x11`. A name that is there
 * already, in any letter case, is a usage error.
 */
struct error *counter_list_add(struct settings *settings, const char *list);
