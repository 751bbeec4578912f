/*
 * Part of gharial_abi.h: the payloads of records. Each is one of these structs and then what its
 * comment says. Text has no terminator, and runs to the payload's end. A time within a payload is
 * always in nanoseconds of CLOCK_MONOTONIC_RAW.
 */
#ifndef GHARIAL_RECORDS_H
#define GHARIAL_RECORDS_H

#include <stdint.h>

#define GHARIAL_TEXT_MAX_SIZE 32768u
#define GHARIAL_VISUAL_MAX_SIZE (UINT32_C(1) << 24)

struct gharial_thread {
	uint32_t own_tid; // in the process's own pid namespace
	char name[16];
};

/** Then its text. */
struct gharial_marker {
	uint32_t color;
};

/** Then the text, which ends the channel's last. An empty one only does that. */
struct gharial_text {
	uint32_t channel;
	uint32_t color;
};

/** Then the image, unless it is a parcel, and then its caption. */
struct gharial_visual {
	uint64_t parcel; // a memfd that is sealed against any change; or 0
	uint32_t size;
	uint32_t reserved;
};

/** A beginning has the region's name after it. An end has nothing, and no colour. */
struct gharial_region {
	uint32_t number; // pairs an end with its beginning, within a thread; never 0
	uint32_t color;
};

/** The counter's id is shared by all processes of this user. */
#define GHARIAL_COUNTER_SHARED 1u

struct gharial_value {
	int64_t value; // or the state of an activity
	uint64_t time; // 0 stands for the record's
	uint32_t counter;
	uint32_t core;
	uint32_t own_tid; // that an activity works for; else all ones
	uint32_t options; // GHARIAL_COUNTER_SHARED or 0
};

#define GHARIAL_COUNTER_PER_CORE 2u
#define GHARIAL_COUNTER_AVERAGE_SELECTION 4u
#define GHARIAL_COUNTER_AVERAGE_CORES 8u
#define GHARIAL_COUNTER_PERCENTAGE 16u

/**
 * Then a colour of 32 bits for each state, and then strings that each end in a zero: the title, the
 * name, the unit, the description and each state's name.
 */
struct gharial_counter {
	uint32_t counter;
	uint32_t options;					// of the five above
	uint8_t counter_class, display, composition, rendering; // as streamline_annotate.h has them
	uint32_t modifier;
	uint32_t cores;
	uint32_t color;
	uint32_t state_count;
};

enum gharial_label_kind {
	GHARIAL_LABEL_CHANNEL = 1, // of the thread; its parent is a group
	GHARIAL_LABEL_GROUP = 2,   // of the thread
	GHARIAL_LABEL_VIEW = 3,
	GHARIAL_LABEL_TRACK = 4 // of a view; its parent is a track, or all ones
};

/** Then the name. */
struct gharial_label {
	uint32_t kind;
	uint32_t view;
	uint32_t number; // of the channel, group or track
	uint32_t parent;
};

enum gharial_job_step {
	GHARIAL_JOB_WHOLE = 1,
	GHARIAL_JOB_START = 2,
	GHARIAL_JOB_DEPENDENCIES = 3,
	GHARIAL_JOB_STOP = 4
};

/** Then the dependencies, 32 bits each, and then the name. */
struct gharial_job {
	uint64_t time;
	uint64_t duration;
	uint32_t step;
	uint32_t view;
	uint32_t job;
	uint32_t track;
	uint32_t color;
	uint32_t primary_dependency; // or all ones
	uint32_t dependency_count;
	uint32_t reserved;
};

/** Then its name. */
struct gharial_aux_core {
	uint64_t period; // the nanoseconds that a sample stands for
	uint32_t core;
	uint32_t reserved;
};

/** Then the file's path, as a label. */
struct gharial_aux_image {
	uint64_t parcel; // the ELF file; or 0 if the core runs nothing that is known
	uint64_t since;
	uint64_t bias; // a run-time address less the same address in the file
	uint32_t core;
	uint32_t reserved;
};

/** Then a time and a program counter, 64 bits each, for each sample. A loss counts them all. */
struct gharial_aux_samples {
	uint32_t core;
	uint32_t reserved;
};

#endif
