/* Turns the tid that a program claims into one that the daemon can use. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/**
 * The tid in our pid namespace of a thread of @p pid, given the ids that the process sees for
 * itself and the thread. It is 0 if it belongs to another process, or can no longer be translated.
 */
pid_t thread_id_resolve(pid_t pid, uint32_t own_pid, uint32_t own_tid);
