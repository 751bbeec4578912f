/* gatord without a host: one capture, straight to a file. */
#pragma once

#include "agent/sources/legacy/parent.h"
#include "protocol/base/console.h"
#include "protocol/counters/catalog.h"

/** Records until the capture ends or a signal ends it. Sets @p status if the command failed. */
struct error *standalone_record(const struct settings *settings, const struct catalog_files *files,
				enum legacy_mode legacy, const char *path, bool force,
				enum exit_status *status);
