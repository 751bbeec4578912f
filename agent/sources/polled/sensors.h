/*
 * Has sensors read by helper processes, so that none can hold up the capture.
 *
 * A poll takes the answers to the last one, and asks again. The board's own sensors share a
 * process, until one is slow and gets its own. A sensor that fails or falls silent is delivered as
 * a problem, and gets a finding.
 */
#pragma once

#include "agent/sources/polled/sensor.h"

struct sensors;

struct error *sensors_create(struct poller *poller, struct sensors **out);

/** Accepts NULL. */
void sensors_destroy(struct sensors *sensors);

void sensors_add(struct sensors *sensors, struct sensor *sensor);

/** Starts the processes and settles the sensors. It waits a second at most. */
void sensors_start(struct sensors *sensors);

/** The first and the last poll wait a moment for those that have been answering. */
void sensors_poll(struct sensors *sensors);
