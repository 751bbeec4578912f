/*
 * Part of streamline_annotate.c: a writer holds one thread's outlets. When its thread has ended,
 * the next new thread takes it over, rings and all, so short threads cost no memory.
 *
 * Nothing runs when a thread ends: a new thread asks the kernel whose owner is gone. That keeps the
 * library safe to unload, and lets a thread annotate up to its last instruction.
 */
#ifndef GHARIAL_WRITER_H
#define GHARIAL_WRITER_H

#include <sys/prctl.h>

#include "gharial_search.h"

/** More than a daemon takes from one process, so it reports a loss before they run out. */
#define POOL_WRITERS 2048u

/** How many owners a new thread checks before it takes a fresh writer. */
#define POOL_PROBES 32u

/** Captures that one thread can report to at once. */
#define WRITER_OUTLETS 8u

/*
 * A large ring holds a tenth of a second at a million short markers a second. Only the first
 * writers get one, so that many threads fit in a 32-bit address space.
 */
#define POOL_LARGE_RINGS 16u
#define LARGE_RING_SIZE (UINT32_C(4) << 20)
#define SMALL_RING_SIZE (UINT32_C(256) << 10)

struct writer {
	uint32_t owner; // a tid, or 0 if it has never had one
	uint32_t busy;	// the owner is in the middle of an annotation
	uint32_t bell_seen;
	uint32_t ring_size;
	uint32_t outlet_count;
	struct gharial_thread thread;
	struct outlet outlets[WRITER_OUTLETS];
};

/** All zeros is an empty one, which is how a child of fork() finds it. */
struct pool {
	uint32_t count;
	uint32_t next_probe;
	struct writer writers[POOL_WRITERS];
};

/** Only the pages that come into use take memory. NULL on failure. */
static inline struct pool *pool_create(void)
{
	void *pool = mmap(NULL, sizeof(struct pool), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (pool == MAP_FAILED)
		return NULL;
	// From Linux 4.14 on, this covers children that skip the handlers of pthread_atfork().
	madvise(pool, sizeof(struct pool), MADV_WIPEONFORK);
	return (struct pool *)pool;
}

/** Makes @p tid the owner, if the writer had one and that thread has ended. */
static inline bool writer_inherit(struct writer *writer, uint32_t tid)
{
	uint32_t owner = __atomic_load_n(&writer->owner, __ATOMIC_ACQUIRE);
	if (!owner || syscall(SYS_tgkill, getpid(), owner, 0) == 0 || errno != ESRCH)
		return false;
	if (!__atomic_compare_exchange_n(&writer->owner, &owner, tid, false, __ATOMIC_ACQ_REL,
					 __ATOMIC_RELAXED))
		return false;
	// The kernel has ordered the old owner's end before this. Pairing with the release in
	// writer_leave() says the same in the language's terms, for ThreadSanitizer.
	(void)__atomic_exchange_n(&writer->busy, 0, __ATOMIC_ACQUIRE);
	return true;
}

static inline struct writer *pool_take_abandoned(struct pool *pool, uint32_t tid)
{
	uint32_t count = __atomic_load_n(&pool->count, __ATOMIC_RELAXED);
	uint32_t first = __atomic_fetch_add(&pool->next_probe, POOL_PROBES, __ATOMIC_RELAXED);
	for (uint32_t i = 0; i < count && (i < POOL_PROBES || count == POOL_WRITERS); i++) {
		struct writer *writer = &pool->writers[(first + i) % count];
		if (writer_inherit(writer, tid))
			return writer;
	}
	return NULL;
}

static inline struct writer *pool_take_fresh(struct pool *pool, uint32_t tid)
{
	uint32_t index = __atomic_load_n(&pool->count, __ATOMIC_RELAXED);
	do {
		if (index == POOL_WRITERS)
			return NULL;
	} while (!__atomic_compare_exchange_n(&pool->count, &index, index + 1, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	struct writer *writer = &pool->writers[index];
	writer->ring_size = index < POOL_LARGE_RINGS ? LARGE_RING_SIZE : SMALL_RING_SIZE;
	__atomic_store_n(&writer->owner, tid, __ATOMIC_RELEASE); // for writer_inherit()
	return writer;
}

/** A writer for the calling thread, or NULL if all are in use. */
static inline struct writer *pool_take(struct pool *pool, uint32_t tid)
{
	struct writer *writer = pool_take_abandoned(pool, tid);
	if (!writer && !(writer = pool_take_fresh(pool, tid)))
		return NULL;
	writer->thread.own_tid = tid;
	for (uint32_t i = 0; i < writer->outlet_count; i++)
		writer->outlets[i].introduced = false;
	return writer;
}

/* What lies between these two is closed to the thread's own signal handlers. */
static inline void writer_enter(struct writer *writer)
{
	__atomic_store_n(&writer->busy, 1, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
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

static inline void writer_introduce(struct writer *writer, struct outlet *outlet, uint64_t now_ns)
{
	struct gharial_record header = { INTRODUCTION_SIZE, GHARIAL_RECORD_THREAD, 0, now_ns };
	struct entry entry = { header, &writer->thread, sizeof(writer->thread), NULL, 0 };
	prctl(PR_GET_NAME, writer->thread.name, 0, 0, 0);
	outlet->introduced = ring_write(&outlet->ring, &entry);
}

static inline void writer_count_drop(struct writer *writer, enum gharial_drop_reason reason)
{
	for (uint32_t i = 0; i < writer->outlet_count; i++)
		outlet_count_drop(&writer->outlets[i], reason);
}

#endif
