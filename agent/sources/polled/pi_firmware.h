/* The ways to a Raspberry Pi's firmware. Each is a `read` for a sensor. */
#pragma once

#include "agent/sources/polled/sensor.h"

#define PI_MAILBOX "/dev/vcio"

/* The low bits of the flags hold now. The same bits, this far up, have held before. */
#define PI_FLAG_COUNT 4
#define PI_STICKY_SHIFT 16

/** The flags through PI_MAILBOX, with older sticky bits in `extra`. None is cleared. */
int pi_read_flags(struct sensor *sensor, struct reading *out);

/** The Arm clock in Hz through PI_MAILBOX, as measured. `extra` is its nominal rate, or 0. */
int pi_read_clock(struct sensor *sensor, struct reading *out);

/** The flags from get_throttled in /sys. The first read after boot draws a kernel warning. */
int pi_read_flags_file(struct sensor *sensor, struct reading *out);
