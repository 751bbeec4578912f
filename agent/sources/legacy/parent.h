/*
 * The parent socket of Arm's library. Each process holds a connection to it, and waits there for a
 * byte that says that a capture has begun. So it lasts as long as gatord does, and captures share
 * it, from the same process or from a forked one.
 *
 * If another program has the socket's name, this waits to take it over.
 */
#pragma once

#include "agent/system/loop.h"

/** Stands in for the flag, which a private daemon cannot be given. */
#define LEGACY_VARIABLE "GHARIAL_LEGACY_ANNOTATIONS"

#define LEGACY_NAMES_TAKEN                                                                      \
	"another gatord has the sockets of Arm's annotation library; until it ends, programs "  \
	"linked with that library are heard only if this one launches them while the other is " \
	"not recording"

enum legacy_mode {
	LEGACY_LOCAL,
	LEGACY_OFF,
	LEGACY_WITH_TCP
};

struct legacy_parent;

/** With LEGACY_OFF it leaves @p out NULL, which the next three accept. */
struct error *legacy_parent_create(struct loop *loop, enum legacy_mode mode,
				   struct legacy_parent **out);
void legacy_parent_destroy(struct legacy_parent *parent);

/** Closes this process's copy of the sockets. The calls below go on working, without the loop. */
void legacy_parent_let_go(struct legacy_parent *parent);

/** Whether another program has the name. */
bool legacy_parent_is_second(const struct legacy_parent *parent);

bool legacy_parent_has_tcp(const struct legacy_parent *parent);

/** Has the byte sent to each program. The data socket must be listening by now. */
void legacy_parent_wake_programs(const struct legacy_parent *parent);
