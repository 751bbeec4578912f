/* Takes programs' offers from a listening socket, and never waits for one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "annotate/gharial_abi.h"

/** Connections that may be waiting for their offer at once. */
#define INBOX_MAX_SILENT 32

struct delivery {
	struct gharial_offer offer; // as it came, with zeros for what did not
	pid_t pid;		    // from the kernel; 0 if it is outside our pid namespace
	int fd;			    // borrowed; -1 if none came
};

struct inbox {
	int listener_fd; // borrowed
	unsigned backlog;
	void (*deliver)(struct inbox *inbox, const struct delivery *delivery);

	int silent[INBOX_MAX_SILENT]; // the oldest first
	unsigned silent_count;
};

/** @p backlog is what listen() was given. */
void inbox_init(struct inbox *inbox, int listener_fd, unsigned backlog,
		void (*deliver)(struct inbox *inbox, const struct delivery *delivery));
void inbox_deinit(struct inbox *inbox);

/** Delivers what has come. False if the queue had filled, so that some may have been turned away.
 */
bool inbox_empty(struct inbox *inbox);
