/* Where a capture's frames go: to a host or to a file. */
#pragma once

#include "protocol/base/bytes.h"
#include "protocol/base/error.h"

struct sink {
	/** Takes one whole frame. It never waits for a host. */
	struct error *(*write)(struct sink *sink, struct bytes frame);
	/** How many bytes are waiting to go. NULL if none ever do. */
	size_t (*backlog)(const struct sink *sink);
	/** Called for each location of each epoch, as it is defined. May be NULL. */
	void (*note_location)(struct sink *sink, uint64_t image, uint64_t address);
	/**
	 * Takes what the command wrote to @p descriptor, 1 or 2. If this is NULL, the command
	 * shares the daemon's standard input, output and error.
	 */
	struct error *(*write_output)(struct sink *sink, int descriptor, struct bytes output);
};

static inline size_t sink_backlog(const struct sink *sink)
{
	return sink->backlog ? sink->backlog(sink) : 0;
}
