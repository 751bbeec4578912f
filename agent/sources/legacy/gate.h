/*
 * Listening sockets that any local user can reach, and the connections that came through them. It
 * accepts at a bounded rate. When it is full, the user with the most connections loses one, from
 * the process that has the most of those.
 */
#pragma once

#include "agent/sources/legacy/sockets.h"
#include "agent/sources/legacy/watches.h"
#include "protocol/base/vector.h"

struct gate;

/** The beginning of a struct of `guest_size` bytes, which the gate allocates and frees. */
struct guest {
	struct watch watch; // its `ready` and its events are the gate's owner's
	struct gate *gate;
	struct legacy_owner owner;
};

struct gate_type {
	size_t guest_size;
	unsigned descriptor_share; // guests get one in so many of the process's descriptors
	/** False turns the guest away. */
	bool (*admit)(struct guest *guest);
	/** Called before a guest is removed to make room. May be NULL. */
	void (*evict)(struct guest *guest);
};

enum door_kind {
	DOOR_LOCAL,
	DOOR_IPV4,
	DOOR_IPV6,
	DOOR_COUNT
};

struct door {
	struct watch watch;
	struct gate *gate;
	uint64_t window_end_ns;
	unsigned accepted; // in that window
};

struct gate {
	const struct gate_type *type;
	struct loop *loop;
	struct door doors[DOOR_COUNT];
	struct watch pause;	       // a timer
	VECTOR(struct guest *) guests; // oldest first
};

/** Deinitialize it even if this fails. */
struct error *gate_init(struct gate *gate, const struct gate_type *type, struct loop *loop);
void gate_deinit(struct gate *gate);

/** False if the name cannot be had. */
bool gate_open_local(struct gate *gate, const char *name);

/** On IPv4 loopback, and IPv6 loopback too where there is one. */
struct error *gate_open_tcp(struct gate *gate, uint16_t port);

static inline bool gate_is_open(const struct gate *gate, enum door_kind kind)
{
	return gate->doors[kind].watch.fd >= 0;
}

/** Accepts all who have connected so far. */
void gate_catch_up(struct gate *gate);

/** Stops listening, and keeps the guests. */
void gate_shut(struct gate *gate, enum door_kind kind);

/** Closes the connection and frees the guest. */
void gate_remove(struct guest *guest);
