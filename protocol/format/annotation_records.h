/* The records of programs' annotations: see records.h. */
#pragma once

#include "protocol/base/bytes.h"

enum annotation_kind {
	ANNOTATION_MARKER = 1,
	ANNOTATION_TEXT = 2,   // ends the last on its thread's channel; an empty one only that
	ANNOTATION_VISUAL = 3, // its text is the caption
	ANNOTATION_REGION_BEGIN = 4, // its text is the name
	ANNOTATION_REGION_END = 5,
};

struct annotation_record {
	uint64_t time_ns;
	uint64_t thread;
	uint64_t kind;
	uint64_t channel;
	uint64_t color;	 // 0xBBGGRRTT as the program gave it; 0 for none
	uint64_t text;	 // a string
	uint64_t number; // a visual's id, or what pairs a region's ends within the thread
};

#define VISUAL_MAX_SIZE (16u << 20)

/**
 * A piece of an image's file. Ids count from 1 and hold for the whole capture. The pieces of one
 * follow its annotation, in order, perhaps in later epochs.
 */
struct visual_record {
	uint64_t id;
	uint64_t size; // of the whole
	uint64_t offset;
	struct bytes data;
};

enum label_kind {
	LABEL_CHANNEL = 1, // its parent is a group
	LABEL_GROUP = 2,
	LABEL_VIEW = 3,	 // of a custom activity map
	LABEL_TRACK = 4, // its parent is a track, or NO_PARENT
};

#define NO_PARENT UINT32_MAX

/** Names something. The last one holds, and each epoch states those that can still be used. */
struct label_record {
	uint64_t kind;
	uint64_t owner; // of a channel or group, the thread; else a user's id, whose programs share
			// it
	uint64_t view;
	uint64_t number; // of the channel, group or track
	uint64_t parent;
	struct bytes name;
};

enum job_step {
	JOB_WHOLE = 1,
	JOB_START = 2,
	JOB_DEPENDENCIES = 3,
	JOB_STOP = 4,
};

/**
 * A step of a job in a custom activity map. The time is the program's word: it may lie outside the
 * capture, and steps may come in any order or be missing.
 */
struct job_record {
	uint64_t time_ns;
	uint64_t thread;
	uint64_t step;
	uint64_t owner; // of the view, as in its label
	uint64_t view;
	uint64_t job;
	uint64_t track;
	uint64_t duration_ns;
	uint64_t color;
	uint64_t text;		     // a string
	uint64_t primary_dependency; // a job plus one, or 0
	struct bytes dependencies;   // jobs, as varints
};
