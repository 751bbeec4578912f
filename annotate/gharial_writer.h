/* Part of streamline_annotate.c: a writer holds one thread's outlets. */
#ifndef GHARIAL_WRITER_H
#define GHARIAL_WRITER_H

#include <sys/prctl.h>

#include "gharial_search.h"

/** Captures that one thread can report to at once. */
#define WRITER_OUTLETS 8u

struct writer {
	uint32_t owner; // a tid, or 0 if it has never had one
	uint32_t busy;	// the owner is in the middle of an annotation
	uint32_t bell_seen;
	uint32_t ring_size;
	uint32_t outlet_count;
	struct gharial_thread thread;
	struct outlet outlets[WRITER_OUTLETS];
};

static inline bool writer_belongs_to(const struct writer *writer, uint32_t tid)
{
	return __atomic_load_n(&writer->owner, __ATOMIC_RELAXED) == tid;
}

/**
 * What lies between this and writer_leave() is closed to the thread's own signal handlers, and to
 * pool_retire(). False if that came first.
 */
static inline bool writer_enter(struct writer *writer, uint32_t tid)
{
	__atomic_store_n(&writer->busy, 1, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return writer_belongs_to(writer, tid);
}

static inline void writer_leave(struct writer *writer)
{
	__atomic_store_n(&writer->busy, 0, __ATOMIC_RELEASE);
}

static inline bool writer_is_busy(const struct writer *writer)
{
	return __atomic_load_n(&writer->busy, __ATOMIC_RELAXED) != 0;
}

/** The last outlet takes its place, so loops that may remove one count down. */
static inline void writer_remove_outlet(struct writer *writer, uint32_t index)
{
	ring_deinit(&writer->outlets[index].ring);
	if (index != --writer->outlet_count)
		writer->outlets[index] = writer->outlets[writer->outlet_count];
}

/** Calls on one capture. False if it is done, and its outlet removed. */
static inline bool writer_call(struct writer *writer, uint32_t index)
{
	if (outlet_call(&writer->outlets[index], writer->ring_size))
		return true;
	writer_remove_outlet(writer, index);
	return false;
}

static inline void writer_call_all(struct writer *writer)
{
	for (uint32_t i = writer->outlet_count; i-- > 0;)
		writer_call(writer, i);
}

/** For search_run(): opens an outlet to a capture, unless there is one. */
static inline void writer_add_outlet(void *context, const char *address, uint64_t token)
{
	struct writer *writer = (struct writer *)context;
	for (uint32_t i = 0; i < writer->outlet_count; i++) {
		if (strcmp(writer->outlets[i].address, address) == 0)
			return;
	}
	if (writer->outlet_count == WRITER_OUTLETS)
		return;
	struct outlet *outlet = &writer->outlets[writer->outlet_count];
	memset(outlet, 0, sizeof(*outlet));
	memcpy(outlet->address, address, strlen(address) + 1);
	outlet->token = token;
	if (outlet_call(outlet, writer->ring_size))
		writer->outlet_count++;
}

/** Lets go of captures that have ended, and joins new ones. False if it should be repeated. */
static inline bool writer_search(struct writer *writer, const struct search_hints *hints)
{
	struct search search = { hints, writer_add_outlet, writer };
	writer_call_all(writer);
	return search_run(&search);
}

#define INTRODUCTION_SIZE (sizeof(struct gharial_record) + sizeof(struct gharial_thread))

/** Whether the ring has yet to learn who writes it, and has room for that. */
static inline bool outlet_awaits_introduction(struct outlet *outlet)
{
	return !outlet->introduced && outlet->ring.shared &&
	       ring_has_room(&outlet->ring, gharial_record_span(INTRODUCTION_SIZE));
}

static inline void writer_introduce(struct writer *writer, struct outlet *outlet)
{
	struct entry entry =
		entry_of(GHARIAL_RECORD_THREAD, &writer->thread, sizeof(writer->thread), NULL, 0);
	prctl(PR_GET_NAME, writer->thread.name, 0, 0, 0);
	outlet_stamp(outlet, &entry.header);
	outlet->introduced = ring_write(&outlet->ring, &entry);
}

static inline void writer_count_drops(struct writer *writer, enum gharial_drop_reason reason,
				      uint32_t count)
{
	for (uint32_t i = 0; i < writer->outlet_count; i++)
		outlet_count_drops(&writer->outlets[i], reason, count);
}

#endif
