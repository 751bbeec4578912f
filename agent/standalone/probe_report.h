/* What -J does: a dry run of a capture, and a report of it as JSON. */
#pragma once

#include "protocol/counters/catalog.h"

/**
 * Writes probe_report.json in the current folder. The capture is armed and ended at once, with
 * gatord itself in place of any target, so no command runs.
 */
struct error *probe_report_write(const struct settings *settings, const struct catalog_files *files,
				 bool force);
