/* The settings from the daemon's own command line, which fill in what a host leaves open. */
#pragma once

#include "protocol/settings/settings.h"

/**
 * Applies the host's @p start over the board's @p defaults, both from settings_to_request(). @p out
 * borrows from both. A host that names something to follow replaces the board's target. Otherwise
 * it has no say in how the board's command runs.
 */
struct error *defaults_merge(const struct properties *defaults, const struct properties *start,
			     struct settings *out);
