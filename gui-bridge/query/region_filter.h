/* Inside the filter: the part of a selection that --during, --span and --instance make. */
#pragma once

#include "gui-bridge/query/filter.h"

/** Narrows a selection whose time and threads are set, and gives it its windows. */
struct error *selection_apply_regions(struct selection *selection, const struct filter *filter);

/** The time in which the other filters keep instances. A marker that ends it begins none in it. */
struct time_range selection_range_for_regions(const struct selection *selection,
					      const struct filter *filter);
