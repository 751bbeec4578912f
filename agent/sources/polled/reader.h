/*
 * A helper process that reads sensors. It is sent their numbers as uint16_t, and answers each in
 * turn with a `struct reading`.
 *
 * It holds none of gatord's descriptors and dies with it, so even one that is stuck in a driver
 * keeps nobody waiting. Its memory is limited, and a reading that takes too much CPU time kills it.
 * For a foreign sensor it first gives up its privileges, since some files show more to root.
 */
#pragma once

#include "agent/sources/polled/sensor.h"

struct reader_process {
	pid_t pid; // 0 if there is none
	int fd;
};

/** @p alone is the only sensor that it will be asked for, or NULL. On failure `fd` is -1. */
void reader_start(struct reader_process *reader, struct sensor *const *sensors,
		  const struct sensor *alone);

/** Kills it without waiting. */
void reader_kill(struct reader_process *reader);

/** Waits for its end, until the deadline at most. */
void reader_reap(struct reader_process *reader, uint64_t deadline_ns);
