/*
 * All the rings of a capture, and whose turn it is. A round spends a few milliseconds on them, so
 * that the other sources never wait for long. That time is split evenly among the users who have
 * something to read, then among each one's processes, and then among their rings. If anything is
 * left, the next round follows at once, so one program alone can have all of the daemon's time.
 */
#pragma once

#include "agent/sources/annotate/producer.h"

struct turns {
	struct accounts *accounts;	   // borrowed
	VECTOR(struct producer) producers; // in order of arrival
	VECTOR(struct producer *) busy;
	uint64_t next_sweep_ns;
};

void turns_deinit(struct turns *turns);

/** Takes the producer, unless its process or its user has had its share of rings. */
bool turns_add(struct turns *turns, struct producer producer) MUST_USE;

/** Sees how far each ring is written. Reading stops there until the next call. */
void turns_refresh(struct turns *turns);

/** PROGRESS_PAUSED if any ring has more; else PROGRESS_WAITING if any waits; else done. */
enum progress turns_read(struct turns *turns, const struct round *round);

/** Reports what is still unread as lost. */
void turns_give_up(struct turns *turns, const struct round *round);
