/*
 * Finds the process and the threads that a connection's claims stand for. That can take a search of
 * /proc, so each user has a small share of the daemon's time for it. All zeros is a fresh one.
 */
#pragma once

#include "agent/sources/legacy/sockets.h"
#include "agent/sources/legacy/stream.h"
#include "agent/tasks/tasks.h"
#include "protocol/base/map.h"

struct placing {
	struct map paid_ns; // by user: when their searches so far will have been paid for
	uint64_t all_paid_ns;
};

void placing_deinit(struct placing *placing);

/** Whether the user has time left. If not, the calls below make do without a search. */
bool placing_may_search(const struct placing *placing, uid_t uid);

/** Completes the owner of a TCP connection. Its pid stays 0 if there is no telling. */
void placing_find_process(struct placing *placing, struct legacy_owner *owner,
			  const struct legacy_handshake *handshake);

/** Our id for a thread that the owner's process had at @p time_ns, or 0 if it had no such. */
pid_t placing_find_thread(struct placing *placing, const struct tasks *tasks,
			  const struct legacy_owner *owner, uint32_t own_pid, uint32_t own_tid,
			  uint64_t time_ns);
