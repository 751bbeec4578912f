/* Where the board keeps its key. */
#pragma once

#include "agent/system/user.h"
#include "protocol/link/key.h"

struct board_key {
	struct key key;
	char *path;	// NULL for a key from the environment
	bool transient; // the file could not be made, because the system is read-only
};

/**
 * Takes the key from @p path if that is not NULL, else from the environment, else from its usual
 * file. A missing file is made with a new key. @p out must be all zeros.
 */
struct error *board_key_load(const char *path, struct board_key *out);

void board_key_deinit(struct board_key *key);

/** Whether a command that runs as @p user could read the key's file. */
bool board_key_is_open_to(const struct board_key *key, const struct user *user);
