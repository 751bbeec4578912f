/* Every counter that this board has, and why the rest is missing, outside any capture. */
#pragma once

#include "agent/counters/offers.h"
#include "protocol/counters/catalog.h"

/**
 * Asks each source, then adds the derived counters and whatever else the XML describes. @p settings
 * bring a host's XML, and @p files, or NULL, the daemon's own. @p out must be all zeros, and is to
 * be deinitialized even if this fails. Its records' strings are terminated.
 */
struct error *survey_take(const struct catalog_files *files, const struct settings *settings,
			  bool is_trusted, struct offers *out);
