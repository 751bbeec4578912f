/* Descriptors that programs have sent, until a record names them. */
#pragma once

#include "agent/sources/annotate/accounts.h"
#include "agent/sources/annotate/inbox.h"
#include "protocol/base/vector.h"

struct parcel {
	struct account *owner;
	uid_t uid;
	uint64_t number;
	int fd;
	uint64_t arrived_ns;
};

struct parcels {
	struct accounts *accounts; // borrowed
	VECTOR(struct parcel) waiting;
};

void parcels_deinit(struct parcels *parcels);

/** Takes the delivery's descriptor, unless its sender has too many waiting. */
bool parcels_add(struct parcels *parcels, struct delivery *delivery);

/** Gives up a parcel's descriptor, which is unchecked, or else -1. */
int parcels_claim(struct parcels *parcels, const struct account *owner, uint64_t number);

/** Drops those that no record has named in time. The accounts must say who is busy. */
void parcels_expire(struct parcels *parcels, uint64_t now_ns);

/** Whether it is a memfd with @p size bytes really there, not much more, and sealed for good. */
bool parcel_is_image(int fd, uint32_t size);

/** Whether the daemon can read and close it without waiting for a process of the sender's. */
bool parcel_is_prompt(int fd, uid_t sender);
