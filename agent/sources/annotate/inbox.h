/* Takes programs' offers from a listening socket, and never waits for one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "annotate/gharial_abi.h"
#include "protocol/base/bytes.h"

/** Connections that may be waiting for their offer at once. */
#define INBOX_MAX_SILENT 32

/** The most that the kernel passes in one message: SCM_MAX_FD. */
#define INBOX_MAX_DESCRIPTORS 253

/** From the kernel. */
struct sender {
	pid_t pid; // 0 if it is outside our pid namespace
	uid_t uid;
};

struct delivery {
	struct gharial_offer offer; // as it came, with zeros for what did not
	struct bytes rest;	    // what followed; cut if it was longer than any mark
	struct sender sender;
	int fd; // -1 if none came. Who takes it is to use closer.h
};

enum call {
	CALL_USEFUL,
	CALL_IDLE,	// a knock, or an offer that came to nothing
	CALL_OBSTRUCTED // it went unheard, because the user's earlier descriptors will not close
};

struct caller {
	int connection;
	struct sender sender;
};

struct inbox {
	int listener_fd; // borrowed
	unsigned backlog;
	/** False if the offer came to nothing. */
	bool (*deliver)(struct inbox *inbox, struct delivery *delivery);
	/** Hears of every connection once it is dealt with. May be NULL. */
	void (*note_call)(struct inbox *inbox, uid_t uid, enum call call);

	unsigned streak;			// connections since the queue was last seen empty
	struct caller silent[INBOX_MAX_SILENT]; // the oldest first
	unsigned silent_count;
};

/** @p backlog is what listen() was given. */
void inbox_init(struct inbox *inbox, int listener_fd, unsigned backlog,
		bool (*deliver)(struct inbox *inbox, struct delivery *delivery));
void inbox_deinit(struct inbox *inbox);

enum inbox_state {
	INBOX_EMPTY,
	INBOX_HAS_MORE,
	INBOX_CROWDED, // it has more, and may have been full, so that some were turned away
};

/** Delivers what has come, for a few milliseconds at most. */
enum inbox_state inbox_take(struct inbox *inbox);
