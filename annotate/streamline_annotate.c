/*
 * The annotation library. It is one translation unit with the gharial_*.h beside it, and builds as
 * C99 or C++. gharial_abi.h says how it meets the daemon.
 *
 * It has no thread, takes no lock and does not use the heap. With no capture running, an annotation
 * compares the process's bell with the value at which its thread last found nobody listening.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "streamline_annotate.h"

#include <pthread.h>
#include <signal.h>

#include "gharial_writer.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define IN_LINE inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))

// In a library from dlopen(), glibc's default model would call malloc() on a thread's first use.
#ifdef __GLIBC__
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define THREAD_LOCAL __thread
#endif

/** Stands in for the shared bell: 0 before set-up, and 1 if no bell could be made. */
static uint32_t mute_bell;

/** Written once by set-up, which stores `bell` last. */
static uint32_t *bell = &mute_bell;
static struct pool *pool;
static struct search_hints hints;

/** A daemon without root can reach the bell only through /proc/PID/fd, so this stays open. */
static int bell_fd = -1;
static struct stat bell_status;

static THREAD_LOCAL struct {
	uint32_t quiet_at; // the bell when nobody was listening; else 0, which it never is again
	uint32_t tid;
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

/** Relaxed is enough: the count guards no memory, and sockets are found through the kernel. */
static inline uint32_t bell_count(void)
{
	return __atomic_load_n(__atomic_load_n(&bell, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
}

static inline bool nobody_listens(void)
{
	return bell_count() == self.quiet_at;
}

/** The calling thread's writer, or NULL. In a forked child it is no longer the thread's own. */
static inline struct writer *own_writer(void)
{
	struct writer *writer = self.writer;
	if (writer && __atomic_load_n(&writer->owner, __ATOMIC_RELAXED) == self.tid)
		return writer;
	return NULL;
}

/** Gives the thread a writer, with an outlet to each capture. NULL if there is none to be had. */
static OUT_OF_LINE struct writer *join_captures(void)
{
	// These pair with the releases in set_up(). The count is read before the search, so that a
	// capture which begins during it is not missed.
	uint32_t count =
		__atomic_load_n(__atomic_load_n(&bell, __ATOMIC_ACQUIRE), __ATOMIC_ACQUIRE);
	if (!count || !pool)
		return NULL;

	struct manners manners;
	manners_begin(&manners);
	if (!own_writer()) {
		self.tid = (uint32_t)syscall(SYS_gettid);
		self.writer = pool_take(pool, self.tid);
	}
	struct writer *writer = self.writer;
	if (writer && !writer_is_busy(writer)) {
		writer_enter(writer);
		if (writer->bell_seen != count && writer_search(writer, &hints))
			writer->bell_seen = count;
		writer_leave(writer);
	}
	self.quiet_at = writer ? 0 : count;
	manners_end(&manners);
	return writer;
}

/** Does what is rarely needed before writing to an outlet. False if the outlet is gone. */
static OUT_OF_LINE bool tend_outlet(struct writer *writer, uint32_t index, uint64_t now_ns)
{
	struct manners manners;
	manners_begin(&manners);
	struct outlet *outlet = &writer->outlets[index];
	bool remains = !outlet_is_due(outlet, now_ns) || writer_call(writer, index);
	if (remains && outlet_awaits_introduction(outlet))
		writer_introduce(writer, outlet, now_ns);
	manners_end(&manners);
	return remains;
}

static IN_LINE void write_to_all(struct writer *writer, const struct entry *entry)
{
	uint64_t now_ns = entry->header.time;
	for (uint32_t i = writer->outlet_count; i-- > 0;) {
		struct outlet *outlet = &writer->outlets[i];
		bool needy = outlet_is_due(outlet, now_ns) || outlet_awaits_introduction(outlet);
		if (UNLIKELY(needy) && !tend_outlet(writer, i, now_ns))
			continue;
		if (UNLIKELY(!outlet->introduced || !ring_write(&outlet->ring, entry)))
			outlet_count_drop(outlet, GHARIAL_DROP_FULL);
	}
}

/** Stamps a record and gives it to every capture, or counts it as dropped for each. */
static IN_LINE void annotate(uint16_t kind, const void *fields, uint32_t fields_size,
			     const char *text)
{
	struct writer *writer = own_writer();
	if (UNLIKELY(writer && writer_is_busy(writer))) {
		writer_count_drop(writer, GHARIAL_DROP_INTERRUPTED);
		return;
	}
	if (UNLIKELY(!writer || writer->bell_seen != bell_count()) && !(writer = join_captures()))
		return;

	uint32_t text_size = text ? (uint32_t)strnlen(text, GHARIAL_TEXT_MAX_SIZE + 1) : 0;
	writer_enter(writer); // before the clock, or a handler could slip in a later time
	if (UNLIKELY(text_size > GHARIAL_TEXT_MAX_SIZE)) {
		writer_count_drop(writer, GHARIAL_DROP_TOO_LARGE);
	} else {
		uint32_t size = (uint32_t)sizeof(struct gharial_record) + fields_size + text_size;
		struct gharial_record header = { size, kind, 0, clock_now() };
		struct entry entry = { header, fields, fields_size, text, text_size };
		write_to_all(writer, &entry);
	}
	if (UNLIKELY(!writer->outlet_count))
		self.quiet_at = writer->bell_seen;
	writer_leave(writer);
}

static OUT_OF_LINE void write_marker(uint32_t color, const char *text)
{
	annotate(GHARIAL_RECORD_MARKER, &color, sizeof(color), text);
}

void gator_annotate_marker(const char *text)
{
	if (UNLIKELY(!nobody_listens()))
		write_marker(ANNOTATE_COLOR_CYCLE, text);
}

void gator_annotate_marker_color(uint32_t color, const char *text)
{
	if (UNLIKELY(!nobody_listens()))
		write_marker(color, text);
}

uint64_t gator_get_time(void)
{
	return clock_now();
}

void gator_annotate_flush(void)
{
	struct writer *writer = own_writer();
	if (!writer || writer_is_busy(writer) || !writer->outlet_count)
		return;
	struct manners manners;
	manners_begin(&manners);
	writer_enter(writer);
	writer_call_all(writer);
	writer_leave(writer);
	manners_end(&manners);
}

/* The child has none of the rings, and shares its parent's bell, which serves both. */
void gator_annotate_fork_child(void)
{
	struct manners manners;
	manners_begin(&manners);
	if (pool)
		madvise(pool, sizeof(*pool), MADV_DONTNEED);
	memset(&self, 0, sizeof(self));
	manners_end(&manners);
}

static void set_up(void)
{
	pool = pool_create();
	if (!pool || pthread_atfork(NULL, NULL, gator_annotate_fork_child) != 0)
		return;
	search_read_hints(&hints);

	struct gharial_bell *shared =
		(struct gharial_bell *)memory_create(GHARIAL_BELL_NAME, sizeof(*shared), &bell_fd);
	if (!shared) {
		__atomic_store_n(&mute_bell, 1, __ATOMIC_RELEASE);
		return;
	}
	// A program that runs with a standard descriptor closed must not find ours in its place.
	int moved_fd = fcntl(bell_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(bell_fd);
	bell_fd = moved_fd;
	fstat(bell_fd, &bell_status);

	shared->count = 1;
	__atomic_store_n(&shared->magic, GHARIAL_BELL_MAGIC, __ATOMIC_RELEASE); // for the daemon
	__atomic_store_n(&bell, &shared->count, __ATOMIC_RELEASE);
}

void gator_annotate_setup(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct manners manners;
	manners_begin(&manners);
	pthread_once(&once, set_up);
	join_captures(); // now, to spare the first annotation the time
	manners_end(&manners);
}

/**
 * Runs at exit and at dlclose(), and cannot tell which. At exit other threads may still annotate,
 * so it frees only the caller's rings, and leaves everything fit for use.
 */
static __attribute__((destructor)) void tear_down(void)
{
	struct manners manners;
	manners_begin(&manners);
	struct writer *writer = own_writer();
	if (writer && !writer_is_busy(writer)) {
		writer_call_all(writer); // the last chance to report what was dropped
		while (writer->outlet_count)
			writer_remove_outlet(writer, 0);
		writer->bell_seen = 0;
	}
	// The program may have closed the descriptor, and reused its number.
	struct stat status;
	if (bell_fd >= 0 && fstat(bell_fd, &status) == 0 && status.st_dev == bell_status.st_dev &&
	    status.st_ino == bell_status.st_ino)
		close(bell_fd);
	manners_end(&manners);
}
