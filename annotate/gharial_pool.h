/*
 * Part of streamline_annotate.c: the process's writers, and the names of their threads' channels.
 * When a writer's thread has ended, the next new thread takes it over, rings and all, so short
 * threads cost no memory.
 *
 * Nothing runs when a thread ends: a new thread asks the kernel whose owner is gone. That keeps the
 * library safe to unload, and lets a thread annotate up to its last instruction.
 */
#ifndef GHARIAL_POOL_H
#define GHARIAL_POOL_H

#include "gharial_firmware.h"
#include "gharial_writer.h"

/** More than a daemon takes from one process, so it reports a loss before they run out. */
#define POOL_WRITERS 2048u

/** How many owners a new thread checks before it takes a fresh writer. */
#define POOL_PROBES 32u

/** The owner of a writer that nobody may use again. */
#define POOL_RETIRED UINT32_MAX

/*
 * A large ring holds a tenth of a second at a million short markers a second. Only the first
 * writers get one, so that many threads fit in a 32-bit address space.
 */
#define POOL_LARGE_RINGS 16u
#define LARGE_RING_SIZE (UINT32_C(4) << 20)
#define SMALL_RING_SIZE (UINT32_C(256) << 10)

#define NAME_SLOTS 1024u
#define NAME_WORDS (UINT32_C(1) << 15)

// Commands of membarrier(), which older headers lack.
#define BARRIER_ON_OWN_THREADS 8
#define BARRIER_REGISTER 16

/** All zeros is an empty one, which is how a child of fork() finds it. */
struct pool {
	uint32_t count;
	uint32_t next_probe;
	struct writer writers[POOL_WRITERS];
};

struct names {
	struct store_index index;
	struct store_slot slots[NAME_SLOTS];
	uint32_t words[NAME_WORDS];
};

/** Each writer's, made when it first needs them. A child of fork() keeps these. */
static struct names *names_of_writer[POOL_WRITERS];

/** @p pages are zeros, and hold nothing else. */
static inline struct pool *pool_init(void *pages)
{
	// From Linux 4.14 on, this covers children that skip the handlers of pthread_atfork().
	madvise(pages, sizeof(struct pool), MADV_WIPEONFORK);
	return (struct pool *)pages;
}

static inline void pool_wipe(struct pool *pool)
{
	if (pool->count)
		memset(pool, 0,
		       offsetof(struct pool, writers) + pool->count * sizeof(struct writer));
}

static inline struct names **pool_names_place(const struct pool *pool, const struct writer *writer)
{
	return &names_of_writer[writer - pool->writers];
}

/** It has no index if the thread has named nothing. */
static inline struct store pool_names(const struct pool *pool, const struct writer *writer)
{
	struct names *names = *pool_names_place(pool, writer);
	struct store store = { NULL, NULL, NULL, NAME_SLOTS, NAME_WORDS };
	if (names) {
		store.index = &names->index;
		store.slots = names->slots;
		store.words = names->words;
	}
	return store;
}

static inline void pool_remember_name(const struct pool *pool, const struct writer *writer,
				      const struct store_key *key, const struct entry *entry)
{
	struct names **place = pool_names_place(pool, writer);
	if (!*place && !(*place = (struct names *)memory_borrow(sizeof(**place))))
		return;
	struct store store = pool_names(pool, writer);
	store_put(&store, key, entry);
}

static inline void pool_forget_names(const struct pool *pool, const struct writer *writer)
{
	struct names **place = pool_names_place(pool, writer), *names = *place;
	*place = NULL; // first, since another thread may fork
	if (names)
		munmap(names, sizeof(*names));
}

/** Makes @p tid the owner, if the writer had one and that thread has ended. */
static inline bool writer_inherit(struct writer *writer, uint32_t tid)
{
	// An owner with the caller's own tid is an ended thread whose number has come round again.
	uint32_t owner = __atomic_load_n(&writer->owner, __ATOMIC_ACQUIRE);
	if (!owner || owner == POOL_RETIRED ||
	    (owner != tid && (syscall(SYS_tgkill, getpid(), owner, 0) == 0 || errno != ESRCH)))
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
	uint32_t index;
	if (!store_reserve(&pool->count, 1, POOL_WRITERS, &index))
		return NULL;
	struct writer *writer = &pool->writers[index];
	writer->ring_size = index < POOL_LARGE_RINGS ? LARGE_RING_SIZE : SMALL_RING_SIZE;
	__atomic_store_n(&writer->owner, tid, __ATOMIC_RELEASE); // for writer_inherit()
	return writer;
}

/**
 * A writer for the calling thread, or NULL if all are in use. In a child of fork(), it gets the
 * names of the thread's @p former one.
 */
static inline struct writer *pool_take(struct pool *pool, uint32_t tid, const struct writer *former)
{
	bool forked = former && !__atomic_load_n(&pool->count, __ATOMIC_RELAXED);
	struct writer *writer = pool_take_abandoned(pool, tid);
	if (!writer && !(writer = pool_take_fresh(pool, tid)))
		return NULL;
	if (!forked || writer != former)
		pool_forget_names(pool, writer);
	if (forked && writer != former) {
		*pool_names_place(pool, writer) = *pool_names_place(pool, former);
		*pool_names_place(pool, former) = NULL;
	}
	writer->thread.own_tid = tid;
	for (uint32_t i = 0; i < writer->outlet_count; i++) {
		struct outlet *outlet = &writer->outlets[i];
		outlet->introduced = false;
		outlet->names_replayed = 0;
		outlet->clear_until = outlet->ring.head;
	}
	return writer;
}

static inline void pool_empty_writer(const struct pool *pool, struct writer *writer)
{
	while (writer->outlet_count)
		writer_remove_outlet(writer, 0);
	pool_forget_names(pool, writer);
}

/** Makes every thread of the process pass a full barrier. It needs Linux 4.14. */
static inline bool barrier_on_all_threads(void)
{
#ifdef SYS_membarrier
	return syscall(SYS_membarrier, BARRIER_REGISTER, 0, 0) == 0 &&
	       syscall(SYS_membarrier, BARRIER_ON_OWN_THREADS, 0, 0) == 0;
#else
	return false;
#endif
}

/**
 * Frees the rings and names of all threads. The caller's writer is @p own, or NULL.
 *
 * A living owner stores `busy` and then loads `owner`, and this does the reverse. The barrier
 * stands for the fence that the owner saves itself, so one of the two sees the other and keeps off.
 */
static inline void pool_retire(struct pool *pool, const struct writer *own)
{
	uint32_t count = __atomic_load_n(&pool->count, __ATOMIC_RELAXED);
	bool some_live = false;
	for (struct writer *writer = pool->writers; writer < pool->writers + count; writer++) {
		bool unused = writer == own ? !writer_is_busy(writer)
					    : writer_inherit(writer, POOL_RETIRED);
		__atomic_store_n(&writer->owner, POOL_RETIRED, __ATOMIC_RELAXED);
		if (unused)
			pool_empty_writer(pool, writer);
		some_live |= !unused;
	}
	if (!some_live || !barrier_on_all_threads())
		return;
	for (struct writer *writer = pool->writers; writer < pool->writers + count; writer++) {
		if (writer_belongs_to(writer, POOL_RETIRED) &&
		    !__atomic_load_n(&writer->busy, __ATOMIC_ACQUIRE))
			pool_empty_writer(pool, writer);
	}
}

#endif
