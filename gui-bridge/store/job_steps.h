/* Inside the store: the steps of jobs in custom activity maps, as they came. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/format/records.h"

struct store;

/** See struct job_record. Its end fits in 64 bits. */
struct store_job_step {
	uint64_t time_ns;
	uint64_t duration_ns;
	uint32_t thread;
	enum job_step step;
	uint32_t owner, view, job, track;
	uint32_t color;
	uint32_t text;		     // in `texts`
	uint32_t dependencies;	     // likewise: varints of up to 32 bits
	uint32_t primary_dependency; // a job plus one, or 0
};

struct error *store_add_job_step(struct store *store, const struct job_record *record);
