/*
 * How annotations get from a program to gatord. This is compiled into users' programs, so whatever
 * it says holds for good. It is the same for 32-bit and 64-bit code, in the board's byte order.
 *
 * Finding a capture. Each capture listens on a SOCK_SEQPACKET socket of its own. A program tries
 * the one that GHARIAL_ANNOTATE names, and then those in the folders below. It looks again whenever
 * its bell changes: a counter in shared memory, which a new capture finds in /proc/PID/maps and
 * raises. A capture listens before it rings, and a program has its bell before it looks, so they
 * cannot miss each other.
 *
 * Handing over a ring. A writer is one thread at a time, and has a ring for each capture. It
 * connects, sends one offer with the ring's memfd, and closes both. There is no answer to wait for:
 * it writes at once, and a capture that does not want the ring sets `closed`. The process is the
 * one in the socket's credentials. A connection without an offer is a knock, and asks the capture
 * to read its rings soon.
 *
 * The writer takes a flock() on the memfd, which its mapping then keeps. So the lock goes when the
 * ring is unmapped, by exit, exec or choice, and tells the reader that nothing more will come.
 *
 * Parcels. What is too large for a ring, or is a file already, goes as a descriptor: the writer
 * sends an offer of a parcel with a number that is new to its process, and then writes a record
 * that names the number. So a reader that meets the record finds the parcel among the offers that
 * have come by then. A parcel counts as taken once the ring's tail has passed its record.
 *
 * Definitions. Every ring is new to its capture, so a writer that begins a ring with the process's
 * definitions has replayed them. They may be repeated, and may come after their first use.
 *
 * Growing. Reserved fields are 0, and readers ignore bytes that follow the offer of a ring or a
 * parcel, so both can take on meanings. Readers skip offers and records of unknown kinds. Whatever
 * a reader must understand gets a bit in `reader_features` and one in a record's `flags`, and a
 * writer uses it only after seeing the former. GHARIAL_ABI_VERSION changes only if none of this
 * will do.
 */
#ifndef GHARIAL_ABI_H
#define GHARIAL_ABI_H

#include "gharial_records.h"

#define GHARIAL_ABI_VERSION 1

/** Holds "TOKEN:ADDRESS": 16 hex digits, and a socket's path, or "@" and its abstract name. */
#define GHARIAL_VARIABLE "GHARIAL_ANNOTATE"
#define GHARIAL_TOKEN_DIGITS 16

/** The size of sun_path. */
#define GHARIAL_ADDRESS_SIZE 108

/* The folders of sockets. A user's are trusted only if that user owns them. */
#define GHARIAL_SYSTEM_FOLDER "/run/gharial"
#define GHARIAL_RUNTIME_FOLDER "/gharial"	// follows $XDG_RUNTIME_DIR
#define GHARIAL_USER_FOLDER "/run/user/"	// followed by the uid and GHARIAL_RUNTIME_FOLDER
#define GHARIAL_FALLBACK_FOLDER "/tmp/gharial-" // followed by the uid

/* A socket's name begins with one of these. */
#define GHARIAL_OPEN_PREFIX "annotate-" // the capture may want any program
#define GHARIAL_LAUNCH_PREFIX "launch-" // only its command's: tried if the variable is lost

/* Both are memfds of these names, sealed at least against shrinking. */
#define GHARIAL_BELL_NAME "gharial-bell"
#define GHARIAL_RING_NAME "gharial-ring"

#define GHARIAL_BELL_MAGIC 0x6c654247u	// "GBel"
#define GHARIAL_OFFER_MAGIC 0x66664f47u // "GOff"

struct gharial_bell {
	uint32_t magic;
	uint32_t count; // starts at 1; each capture adds 1, atomically
};

enum gharial_offer_kind {
	GHARIAL_OFFER_RING = 1,
	GHARIAL_OFFER_PARCEL = 2, // a regular file that is open for reading
	/**
	 * A single marker, for any capture whatever it follows, if the sender's user may tell it
	 * so. It has no descriptor. Its time follows the offer, in 64 bits, and then its text. The
	 * reader closes the connection once it has dealt with it.
	 */
	GHARIAL_OFFER_MARK = 3
};

struct gharial_offer {
	uint32_t magic;
	uint16_t version;
	uint16_t kind;
	uint64_t token;		 // from the variable, if that names this capture; else 0
	uint32_t own_pid;	 // as the process sees it, in its own pid namespace
	uint32_t data_offset;	 // where the records begin in the memfd
	uint32_t data_size;	 // a power of two
	uint32_t own_parent_pid; // for a capture that did not see the process born
	uint64_t parcel;	 // its number, which is not 0
};

#define GHARIAL_RING_MIN_SIZE (UINT32_C(1) << 12)
#define GHARIAL_RING_MAX_SIZE (UINT32_C(1) << 26)

enum gharial_drop_reason {
	GHARIAL_DROP_FULL,	  // there was no room, or not yet a ring
	GHARIAL_DROP_TOO_LARGE,	  // a limit on size was passed
	GHARIAL_DROP_INTERRUPTED, // a signal handler annotated in the middle of an annotation
	GHARIAL_DROP_REASONS = 8  // the rest are spare, and count as losses all the same
};

/**
 * 64 bits in halves, for processors without 64-bit atomics. The writer adds to `low` and then
 * carries, and the reader loads `high` first. So what it reads may fall short, but is never over.
 */
struct gharial_count {
	uint32_t low;
	uint32_t high;
};

/**
 * The start of a ring's memfd. Fields that change at different rates are 128 bytes apart, so that
 * they share no cache line.
 *
 * `head` and `tail` count bytes from 0 and wrap at 32 bits. A byte's place is its count modulo
 * `data_size`, so a record may continue at the start of the data.
 *
 * The writer fills in records and then stores `head` with release, which pairs with the reader's
 * acquiring load: a reader that sees the head sees the records. The reader copies them out and then
 * stores `tail` with release, which pairs with the writer's acquiring load: a writer that sees the
 * tail cannot overwrite bytes that are still being read. A writer that dies halfway has not moved
 * `head`, so no torn record shows. The other fields guard no memory.
 */
struct gharial_ring {
	uint32_t head; // the writer's
	uint32_t reserved_1[31];

	struct gharial_count dropped[GHARIAL_DROP_REASONS]; // the writer's
	uint32_t reserved_2[16];

	uint32_t tail; // the reader's
	uint32_t reserved_3[31];

	uint32_t closed;	  // the reader's: if not 0, the writer lets go of the ring
	uint32_t reader_features; // the reader's: GHARIAL_COUNTER_TIME or 0
	uint32_t reserved_4[30];
};

/**
 * As a feature: the CPU's own counter can be trusted, and the reader will convert it. As a flag:
 * the record's `time` is a reading of it, by `rdtsc` on x86 and of CNTVCT on Arm.
 */
#define GHARIAL_COUNTER_TIME 1u

/** A reader counts a record of an unknown kind as lost, unless the kind has this bit. */
#define GHARIAL_RECORD_DEFINES 0x8000u

/** gharial_records.h has their payloads. */
enum gharial_record_kind {
	GHARIAL_RECORD_MARKER = 1,
	GHARIAL_RECORD_TEXT = 2,
	GHARIAL_RECORD_VISUAL = 3,
	GHARIAL_RECORD_REGION_BEGIN = 4,
	GHARIAL_RECORD_REGION_END = 5,
	GHARIAL_RECORD_VALUE = 6,
	GHARIAL_RECORD_JOB = 7,
	GHARIAL_RECORD_AUX_SAMPLES = 8,

	/** Says who wrote the records that follow. A ring begins with one. */
	GHARIAL_RECORD_THREAD = GHARIAL_RECORD_DEFINES | 1,
	GHARIAL_RECORD_LABEL = GHARIAL_RECORD_DEFINES | 2,
	GHARIAL_RECORD_COUNTER = GHARIAL_RECORD_DEFINES | 3,
	GHARIAL_RECORD_AUX_CORE = GHARIAL_RECORD_DEFINES | 4,
	GHARIAL_RECORD_AUX_IMAGE = GHARIAL_RECORD_DEFINES | 5
};

#define GHARIAL_RECORD_MAX_SIZE 65536u

/** Its payload follows, and then padding up to gharial_record_span(). */
struct gharial_record {
	uint32_t size; // with this header, without the padding
	uint16_t kind;
	uint16_t flags; // GHARIAL_COUNTER_TIME or 0
	uint64_t time;	// nanoseconds of CLOCK_MONOTONIC_RAW; it never falls within a ring
};

static inline uint32_t gharial_record_span(uint32_t size)
{
	return (size + 7u) & ~7u;
}

#endif
