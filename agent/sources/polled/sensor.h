/* Something that may be slow to read, or never answer. See sensors.h. */
#pragma once

#include "agent/sources/polled/numbers.h"
#include "agent/sources/polled/poller.h"

/** Why there is no reading. A positive problem is an errno value. */
enum problem {
	PROBLEM_NO_NUMBER = -1,
	PROBLEM_NO_MATCH = -2,
	PROBLEM_NOT_REGULAR = -3,
	PROBLEM_BAD_REGEX = -4, // `extra` is regcomp()'s result
	PROBLEM_COSTLY = -5,
	PROBLEM_SILENT = -6,
	PROBLEM_NO_READER = -7,
};

struct reading {
	uint64_t time_ns;
	struct number number;
	int64_t extra; // for the sensor's own use
	int problem;
};

/** Embed one in what never moves. */
struct sensor {
	const char *path;
	unsigned period;     // in polls; 0 is 1
	bool needs_own_room; // it shares a process with no other sensor
	bool is_foreign;     // a remote host chose it: see reader.h
	int kept_fd;	     // if it is foreign: a descriptor that read() needs
	bool may_rest;	     // EBUSY and ENOENT are no surprise, and get no finding

	/** Runs in the helper process, on its own copy. It gives 0 or a problem. */
	int (*read)(struct sensor *sensor, struct reading *out);
	/**
	 * Unless it is NULL, this gets a trial reading while the source opens, in time to define or
	 * refuse counters. It gives whether to go on. A slow sensor has PROBLEM_SILENT.
	 */
	bool (*settle)(struct poller *poller, struct sensor *sensor, const struct reading *trial);
	void (*deliver)(struct poller *poller, struct sensor *sensor,
			const struct reading *reading);

	int fd; // read()'s own; it begins as -1

	// For sensors.c.
	struct crew *crew; // NULL if it is no longer read
	bool has_finding;
};

/** A `read` for a file in /sys that holds one number. */
int sensor_read_number(struct sensor *sensor, struct reading *out);

/** Reads up to @p size - 1 bytes of such a file as a string, and gives 0 or an errno value. */
int sensor_read_text(struct sensor *sensor, char *out, size_t size);

/** Words to follow "cannot read PATH: ". */
const char *sensor_explain(int problem);

/** A sensor with one counter, which is refused if the trial fails. */
struct gauge {
	struct sensor sensor;
	struct counter_spec spec; // its strings must last
	int64_t divisor;	  // 0 is 1
	bool in_millionths;
	struct series series;
};

bool gauge_settle(struct poller *poller, struct sensor *sensor, const struct reading *trial);
void gauge_deliver(struct poller *poller, struct sensor *sensor, const struct reading *reading);

/** Offers a counter for the number in @p path, and reads it every @p period polls if wanted. */
void gauge_offer(struct poller *poller, const struct counter_spec *spec, const char *path,
		 int64_t divisor, unsigned period);
