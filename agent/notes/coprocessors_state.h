/* The state that the parts behind coprocessors.h share. */
#pragma once

#include "agent/notes/coprocessors.h"
#include "agent/notes/coprocessors_firmware.h"
#include "agent/notes/shares.h"

/** A core as the capture shows it. It outlasts its feeder, whose successor may take it over. */
struct core {
	uint32_t cpu;
	uint32_t number; // the feeder's own
	pid_t feeder_pid;
	uint64_t feeder_process;
	struct process process; // its memory is borrowed, for one sample at a time
	struct thread thread;
	struct address_space nowhere; // address 0 stands for all that is in no firmware
};

struct waiting_sample {
	uint64_t time_ns;
	uint64_t program_counter;
	uint64_t weight_ns; // 0 if its core had not been declared
	uint64_t arrival_ns;
};

/** What one process says under one core's number. */
struct feed {
	struct account *account;
	uint64_t process;
	pid_t pid;
	uint32_t number;
	struct core *core; // NULL until it is declared
	uint64_t period_ns;
	load_history loads;
	VECTOR(struct waiting_sample) waiting; // in order of arrival
};

/** All that belongs to one user. */
struct account {
	uid_t uid;
	VECTOR(struct core *) cores;
	VECTOR(struct feed *) feeds;
	struct firmware_shelf shelf;
	size_t waiting_count;
	size_t recent_samples; // in this second
};

struct coprocessors {
	struct source_context *context;
	bool failed; // memory ran out
	VECTOR(struct account *) accounts;
	size_t copied_size;
	uint32_t next_cpu; // 0 until there is a core
	uint64_t stream, stream_period_ns;
	uint64_t next_second_ns;
};

/** It is made if it is new. NULL if there is no room for it. */
struct feed *coprocessors_find_feed(struct coprocessors *coprocessors, struct author author,
				    uint32_t number);
