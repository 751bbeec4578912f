/*
 * Sets markers in the ways that its arguments name, one step after another:
 *
 *     markers mark before threads 4 1000 wait mark after end _exit
 *
 * Numbered markers read "WHO NUMBER". The table at the end lists the steps.
 */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "steps.h"
#include "streamline_annotate.h"

#define MAX_THREADS 64

static void mark_numbered(const char *who, long index)
{
	char text[64];
	snprintf(text, sizeof(text), "%s %ld", who, index);
	errno = EDOM;
	ANNOTATE_MARKER_STR(text);
	check(errno == EDOM, "errno is left alone");
}

static void mark_series(const char *who, long count)
{
	for (long i = 0; i < count; i++)
		mark_numbered(who, i);
}

static void print_done(const char *who, long count)
{
	printf("done %s %ld\n", who, count);
	fflush(stdout);
}

/* Threads call themselves by their tid, as they see it. */

struct job {
	pthread_t thread;
	long count; // it goes on beyond this while `persist` is set
	char who[16];
};

static bool persist;
static pthread_barrier_t *gathering; // if set, threads stay alive until it has been passed twice

static void *work(void *argument)
{
	struct job *job = argument;
	snprintf(job->who, sizeof(job->who), "%ld", syscall(SYS_gettid));
	mark_series(job->who, job->count);
	while (__atomic_load_n(&persist, __ATOMIC_RELAXED)) {
		mark_numbered(job->who, job->count++);
		usleep(20);
	}
	for (int i = 0; gathering && i < 2; i++)
		pthread_barrier_wait(gathering);
	return NULL;
}

static void start_jobs(struct job *jobs, long threads, long count)
{
	check(threads <= MAX_THREADS, "few enough threads");
	for (long i = 0; i < threads; i++) {
		jobs[i].count = count;
		check(pthread_create(&jobs[i].thread, NULL, work, &jobs[i]) == 0, "pthread_create");
	}
}

static void join_jobs(struct job *jobs, long threads)
{
	for (long i = 0; i < threads; i++) {
		pthread_join(jobs[i].thread, NULL);
		print_done(jobs[i].who, jobs[i].count);
	}
}

static void step_threads(char **arguments)
{
	struct job jobs[MAX_THREADS];
	long threads = number(arguments[0]);
	start_jobs(jobs, threads, number(arguments[1]));
	join_jobs(jobs, threads);
}

static void step_churn(char **arguments)
{
	for (long left = number(arguments[0]); left > 0; left--)
		step_threads((char *[]){ "1", arguments[1] });
}

static void step_linger(char **arguments)
{
	static pthread_barrier_t barrier;
	struct job jobs[MAX_THREADS];
	long threads = number(arguments[0]);
	pthread_barrier_init(gathering = &barrier, NULL, (unsigned)threads + 1);
	start_jobs(jobs, threads, number(arguments[1]));
	pthread_barrier_wait(&barrier);
	wait_for_go();
	pthread_barrier_wait(&barrier);
	join_jobs(jobs, threads);
	gathering = NULL;
}

static void run_child(pid_t child, long count)
{
	check(child >= 0, "fork");
	char who[16];
	snprintf(who, sizeof(who), "%d", child ? child : getpid());
	if (child == 0) {
		mark_series(who, count);
		exit(0);
	}
	int status;
	check(waitpid(child, &status, 0) == child && status == 0, "the child succeeds");
	print_done(who, count);
}

static void step_forks(char **arguments)
{
	struct job jobs[2];
	__atomic_store_n(&persist, true, __ATOMIC_RELAXED);
	start_jobs(jobs, 2, 1);
	for (long left = number(arguments[0]); left > 0; left--)
		run_child(fork(), number(arguments[1]));
	__atomic_store_n(&persist, false, __ATOMIC_RELAXED);
	join_jobs(jobs, 2);
}

static void step_clone(char **arguments)
{
	pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (child == 0)
		gator_annotate_fork_child();
	run_child(child, number(arguments[0]));
}

static volatile sig_atomic_t alarms;

static void on_alarm(int signal_number)
{
	(void)signal_number;
	ANNOTATE_MARKER_STR("alarm");
	alarms++;
}

static void step_alarms(char **arguments)
{
	const struct itimerval often = { { 0, 100 }, { 0, 100 } }, never = { { 0, 0 }, { 0, 0 } };
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	long count = 0, wanted = number(arguments[0]);
	while (alarms < wanted)
		mark_numbered("main", count++);
	setitimer(ITIMER_REAL, &never, NULL);
	print_done("main", count);
	print_done("alarm", alarms);
}

static DISTINCT void first_phase(uint64_t duration_ns)
{
	SPIN_FOR(duration_ns);
}

static DISTINCT void second_phase(uint64_t duration_ns)
{
	SPIN_FOR(duration_ns);
}

static void step_phases(char **arguments)
{
	uint64_t duration_ns = parse_seconds_as_ns(arguments[0]);
	ANNOTATE_MARKER_STR("first");
	first_phase(duration_ns);
	ANNOTATE_MARKER_STR("second");
	second_phase(duration_ns);
	ANNOTATE_MARKER_STR("third");
	first_phase(duration_ns);
}

static void step_times(char **arguments)
{
	for (long left = number(arguments[0]); left > 0; left--) {
		uint64_t before_ns = gator_get_time();
		ANNOTATE_MARKER();
		printf("between %" PRIu64 " %" PRIu64 "\n", before_ns, gator_get_time());
		usleep(1000);
	}
}

static void step_mark(char **arguments)
{
	ANNOTATE_MARKER_STR(arguments[0]);
}

static void step_series(char **arguments)
{
	mark_series(arguments[0], number(arguments[1]));
	print_done(arguments[0], number(arguments[1]));
}

static void step_close(char **arguments)
{
	(void)arguments;
	for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
		close(fd);
}

static void step_scribble(char **arguments)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	check(maps, "opening the memory map");
	for (char line[512], *rest; fgets(line, sizeof(line), maps);) {
		uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
		if (strstr(line, "gharial-ring"))
			memset((void *)start, (int)number(arguments[0]), end - start);
	}
	fclose(maps);
}

static void step_exec(char **arguments)
{
	execv(arguments[0], arguments);
	check(false, "exec");
}

static void step_end(char **arguments)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	if (strcmp(arguments[0], "_exit") == 0)
		_exit(0);
	raise((int)number(arguments[0]));
}

static const struct step steps[] = {
	{ "mark", 1, step_mark },	  // TEXT
	{ "series", 2, step_series },	  // WHO COUNT
	{ "threads", 2, step_threads },	  // THREADS COUNT: side by side
	{ "churn", 2, step_churn },	  // THREADS COUNT: one after another
	{ "linger", 2, step_linger },	  // THREADS COUNT: they stay until SIGUSR1
	{ "forks", 2, step_forks },	  // CHILDREN COUNT: while two threads mark
	{ "clone", 1, step_clone },	  // COUNT: in a child made behind the C library's back
	{ "alarms", 1, step_alarms },	  // COUNT: from a handler that interrupts other markers
	{ "phases", 1, step_phases },	  // SECONDS: between stretches of work
	{ "times", 1, step_times },	  // COUNT: prints the time around each
	{ "wait", 0, step_wait },	  // for SIGUSR1
	{ "close", 0, step_close },	  // all descriptors but the standard ones
	{ "scribble", 1, step_scribble }, // BYTE: all over its rings
	{ "exec", 1, step_exec },	  // PROGRAM ARGUMENT...
	{ "end", 1, step_end },		  // _exit, or a signal's number
	{ NULL, 0, NULL },
};

int main(int argc, char **argv)
{
	(void)argc;
	block_go();
	ANNOTATE_SETUP;
	run_steps(steps, argv + 1);
	return 0;
}
