/* How a recording tells its user interface what happens. Embed one, and use CONTAINER_OF. */
#pragma once

#include "protocol/base/bytes.h"
#include "protocol/base/error.h"

struct observer {
	/** Events are armed, and the file has its first frame. */
	void (*started)(struct observer *observer);
	/** What the command wrote to @p descriptor, 1 or 2. */
	void (*output)(struct observer *observer, int descriptor, struct bytes output);
	/** Something went wrong that the capture can do without. The error is borrowed. */
	void (*warning)(struct observer *observer, const struct error *problem);
};

/** Passes on @p problem, if there is one, and destroys it. */
static inline void observer_warn(struct observer *observer, struct error *problem)
{
	if (problem)
		observer->warning(observer, problem);
	error_destroy(problem);
}
