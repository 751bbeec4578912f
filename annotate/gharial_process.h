/*
 * Part of streamline_annotate.c: what the process and each thread keep, from set-up through fork()
 * to unloading.
 *
 * Whatever threads may touch at any time lies in the library's own zeroed data, the bell included.
 * So dlclose() frees it, and exit() leaves it to the threads that still run. Only the pages that
 * come into use take memory.
 */
#ifndef GHARIAL_PROCESS_H
#define GHARIAL_PROCESS_H

#include <pthread.h>
#include <signal.h>

#include "gharial_pool.h"
#include "streamline_annotate.h"

#define DEFINITION_SLOTS 8192u
#define DEFINITION_WORDS (UINT32_C(1) << 18)

static struct {
	struct store_index index;
	struct store_slot slots[DEFINITION_SLOTS];
	uint32_t words[DEFINITION_WORDS];
} definition_memory;

/** Counters, views, tracks and coprocessors. */
static const struct store definitions = { &definition_memory.index, definition_memory.slots,
					  definition_memory.words, DEFINITION_SLOTS,
					  DEFINITION_WORDS };

/** Stands in for the shared bell: 0 before set-up, and 1 if no bell could be made. */
static uint32_t mute_bell;

/** Written once by set-up, which stores the bell last. */
uint32_t *gator_annotate_bell = &mute_bell;
static struct pool *pool;
static struct search_hints hints;

/** A daemon without root can reach the bell only through /proc/PID/fd, so this stays open. */
static int bell_fd = -1;
static struct stat bell_status;

static bool process_is_exiting;

/** While somebody listens it is 0, which the bell never is again. */
GATOR_THREAD_LOCAL uint32_t gator_annotate_quiet_at;

static GATOR_THREAD_LOCAL struct {
	uint32_t tid;
	uint32_t last_region;
	struct writer *writer;
} self;

/** What the program would notice of our system calls, kept to be put back. */
struct manners {
	int errnum;
	int cancel_state;
	sigset_t signals;
};

/** Outlets change only between these two, so a signal handler always finds them whole. */
static void manners_begin(struct manners *manners)
{
	sigset_t all;
	manners->errnum = errno;
	sigfillset(&all);
	sigdelset(&all, SIGSYS); // A sandbox may answer our calls from a handler.
	pthread_sigmask(SIG_BLOCK, &all, &manners->signals);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &manners->cancel_state);
}

static void manners_end(const struct manners *manners)
{
	pthread_setcancelstate(manners->cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &manners->signals, NULL);
	errno = manners->errnum;
}

static inline uint32_t bell_count(void)
{
	return GATOR_BELL_COUNT;
}

static inline bool somebody_may_listen(void)
{
	return GATOR_MAY_BE_HEARD;
}

/** The calling thread's writer, or NULL. In a forked child it is no longer the thread's own. */
static inline struct writer *own_writer(void)
{
	struct writer *writer = self.writer;
	return writer && writer_belongs_to(writer, self.tid) ? writer : NULL;
}

static void take_writer(void)
{
	self.tid = (uint32_t)syscall(SYS_gettid);
	self.writer = pool_take(pool, self.tid, self.writer);
}

/** Gives the thread a writer, with an outlet to each capture. NULL if there is none to be had. */
static OUT_OF_LINE struct writer *join_captures(void)
{
	// These pair with the releases in set_up(). The count is read before the search, so that a
	// capture which begins during it is not missed.
	uint32_t count = __atomic_load_n(__atomic_load_n(&gator_annotate_bell, __ATOMIC_ACQUIRE),
					 __ATOMIC_ACQUIRE);
	if (!count)
		return NULL;

	struct manners manners;
	manners_begin(&manners);
	clock_check_access();
	if (!own_writer())
		take_writer();
	struct writer *writer = self.writer;
	if (writer && !writer_is_busy(writer) && writer_enter(writer, self.tid)) {
		if (writer->bell_seen != count && writer_search(writer, &hints))
			writer->bell_seen = count;
		writer_leave(writer);
	}
	gator_annotate_quiet_at = writer ? 0 : count;
	manners_end(&manners);
	return writer;
}

/** The child has none of the rings, and shares its parent's bell, which serves both. */
static void enter_child(void)
{
	struct manners manners;
	manners_begin(&manners);
	store_recover(&definitions);
	if (pool)
		pool_wipe(pool);
	gator_annotate_quiet_at = 0;
	if (self.writer) // now, before another thread takes its names
		take_writer();
	manners_end(&manners);
}

static void note_exit(void)
{
	process_is_exiting = true;
}

static void set_up(void)
{
	static char pool_memory[MEMORY_ROOM_FOR(sizeof(struct pool))];
	static char bell_memory[MEMORY_ROOM_FOR(sizeof(struct gharial_bell))];
	if (pthread_atfork(NULL, NULL, enter_child) != 0 || atexit(note_exit) != 0)
		return;
	pool = pool_init(memory_first_page(pool_memory));
	search_read_hints(&hints);

	struct gharial_bell *shared = (struct gharial_bell *)memory_create(
		GHARIAL_BELL_NAME, memory_first_page(bell_memory), sizeof(*shared), &bell_fd);
	if (!shared) {
		__atomic_store_n(&mute_bell, 1, __ATOMIC_RELEASE);
		return;
	}
	bell_fd = descriptor_move_up(bell_fd);
	fstat(bell_fd, &bell_status);

	shared->count = 1;
	__atomic_store_n(&shared->magic, GHARIAL_BELL_MAGIC, __ATOMIC_RELEASE); // for the daemon
	__atomic_store_n(&gator_annotate_bell, &shared->count, __ATOMIC_RELEASE);
}

/** The program may have closed the descriptor, and reused its number. */
static void close_bell(void)
{
	struct stat status;
	if (bell_fd >= 0 && fstat(bell_fd, &status) == 0 && status.st_dev == bell_status.st_dev &&
	    status.st_ino == bell_status.st_ino)
		close(bell_fd);
}

/**
 * exit() runs note_exit() before this, and dlclose() after it. But exit() looks like dlclose() if
 * set-up came before main(), so even then everything must stay fit for other threads to use.
 */
static __attribute__((destructor)) void tear_down(void)
{
	struct manners manners;
	manners_begin(&manners);
	struct writer *writer = own_writer();
	if (writer && !writer_is_busy(writer))
		writer_call_all(writer); // the last chance to report what was dropped
	if (!process_is_exiting) {
		if (pool)
			pool_retire(pool, writer);
		firmware_close_all(&definitions);
		close_bell();
	}
	manners_end(&manners);
}

#endif
