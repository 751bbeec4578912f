/*
 * A capture's command. It is forked first and held back, so that events can be put on it before it
 * runs. It has a session and process group of its own, which is killed if the daemon dies.
 */
#pragma once

#include "agent/command/launch.h"
#include "agent/encode/sink.h"
#include "agent/system/loop.h"

struct command;

/** Everything must outlive the command. */
struct error *command_create(const struct launch *launch, struct loop *loop, struct sink *sink,
			     struct command **out);

/** Accepts NULL. It calls command_kill(). */
void command_destroy(struct command *command);

pid_t command_pid(const struct command *command);

/** Lets it go, and waits for its exec. */
struct error *command_release(struct command *command);

/** Notices its end, and keeps its output flowing. Call it after each wait. */
struct error *command_step(struct command *command);

/** Asks its process group to end, and kills the group if it has not within two seconds. */
void command_stop(struct command *command);

/** Kills the process group at once, unless the command is over. */
void command_kill(struct command *command);

/** When command_step() must be called next, at the latest. */
uint64_t command_deadline_ns(const struct command *command);

/** Whether it has ended and its output has been passed on. */
bool command_is_over(const struct command *command);

/** Whether command_stop() came before its end. */
bool command_was_stopped(const struct command *command);

/** Its exit status, or 128 plus the signal that ended it, or -1 while it runs. */
int command_status(const struct command *command);
