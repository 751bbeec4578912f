/* The feeder's command line. */
#pragma once

#include "annotate/feeders/gdb/description.h"

#define PROGRAM "gharial-gdb-feeder"

struct feeder_options {
	const char *address;
	const char *name;
	const char *image; // or NULL
	uint64_t bias;
	uint64_t rate; // samples a second
	uint64_t timeout_s;
	struct register_wish pc;
};

/** Exits after --help and --version, and with status 2 after saying what is wrong. */
struct feeder_options feeder_options_parse(int argc, char **argv);
