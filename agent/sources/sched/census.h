/*
 * Finds in /proc the states of followed threads that nothing has happened to, at the start and
 * after a loss. What /proc says holds only once the happenings up to then have been applied, and
 * none was about the thread. Then it has held all along.
 */
#pragma once

#include "agent/sources/sched/tracker.h"

/** Asks about some unknown threads, and states those that were asked about before @p until_ns. */
void census_take(struct tracker *tracker, const thread_list *threads, uint64_t until_ns);

/** States a thread that /proc showed asleep before @p time_ns. */
void census_recall_sleep(struct tracker *tracker, struct thread *thread, uint64_t time_ns);
