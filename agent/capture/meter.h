/* A sink in front of another, which counts the bytes of the frames that pass. */
#pragma once

#include "agent/encode/sink.h"

struct meter {
	struct sink sink;
	struct sink *next;
	uint64_t size;
};

void meter_init(struct meter *meter, struct sink *next);
