/*
 * Uses the annotations other than markers, in the ways that its arguments name:
 *
 *     narrator define a wait use b image 100000
 *
 * The table at the end lists the steps. After them, errno and the signal mask must be as they were.
 */
#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gator_aux.h"
#include "steps.h"

enum {
	GROUP = 1,
	CHANNEL = 7,
	COUNTER = 3,
	VIEW = 42,
	TRACK = 2,
	FIRST_EXTRA = 100
};

static void take_steps(char **words);

static void step_define(char **arguments)
{
	const char *name = arguments[0];
	ANNOTATE_NAME_GROUP(GROUP, name);
	ANNOTATE_NAME_CHANNEL(CHANNEL, GROUP, name);
	ANNOTATE_ABSOLUTE_COUNTER_SCALE(COUNTER, "Test", name, 1000);
	CAM_VIEW_NAME(VIEW, name);
	CAM_TRACK(VIEW, TRACK, ~0u, name);
}

static void step_use(char **arguments)
{
	ANNOTATE_CHANNEL(CHANNEL, arguments[0]);
	ANNOTATE_COUNTER_VALUE_SCALE(COUNTER, 0.25, 1000);
	CAM_JOB(VIEW, (uint32_t)getpid(), arguments[0], TRACK, gator_get_time(), 1, ANNOTATE_RED);
}

/** The names differ in length, and each character tells that length, so that a torn one shows. */
static void redefine(long turn)
{
	char name[256] = "";
	size_t length = (size_t)turn % 200 + 1;
	memset(name, 'a' + (int)(length % 26), length);
	step_define((char *[]){ name });
}

static void step_redefine(char **arguments)
{
	for (long turn = number(arguments[0]); turn > 0; turn--)
		redefine(turn);
}

static void step_tracks(char **arguments)
{
	char name[128];
	for (long i = 0, count = number(arguments[0]); i < count; i++) {
		snprintf(name, sizeof(name), "track %ld %060d", i, 0);
		CAM_TRACK(VIEW, (uint32_t)(FIRST_EXTRA + i), TRACK, name);
	}
}

static void step_states(char **arguments)
{
	static char texts[20000][16];
	static const char *names[20000];
	size_t count = (size_t)number(arguments[0]);
	for (size_t i = 0; i < count; i++) {
		snprintf(texts[i], sizeof(texts[i]), "state%u", (unsigned)i);
		names[i] = texts[i];
	}
	gator_annotate_counter(FIRST_EXTRA, "Test", "Activity", 1, ANNOTATE_ACTIVITY,
			       ANNOTATE_AVERAGE, NULL, 1, ANNOTATE_STACKED, ANNOTATE_BAR, 0, 0, 0,
			       count, names, NULL, 2, ANNOTATE_COLOR_CYCLE, "described");
}

/** Byte N of an image is N modulo 251, and its caption is its size. */
static void step_image(char **arguments)
{
	uint32_t size = (uint32_t)number(arguments[0]), done = 0;
	unsigned char *image = malloc(size + 1);
	check(image, "malloc");
	for (; done < size && done < 251; done++)
		image[done] = (unsigned char)done;
	for (; done < size; done *= 2)
		memcpy(image + done, image, size - done < done ? size - done : done);
	errno = EDOM;
	ANNOTATE_VISUAL(image, size, arguments[0]);
	free(image);
}

static void step_firmware(char **arguments)
{
	gator_aux_core(0, "m4", 1000000);
	printf("firmware %d\n",
	       gator_aux_image(0, arguments[0], (uint64_t)number(arguments[1]), 0));
}

static void step_sample(char **arguments)
{
	printf("capturing %d\n", gator_aux_is_capturing());
	gator_aux_sample(0, gator_get_time(), (uint64_t)number(arguments[0]));
}

static void step_scope(char **arguments)
{
	ANNOTATE_SCOPE(arguments[0]);
	ANNOTATE_MARKER_STR("inside");
}

/** The steps are one argument, with commas between their words; or if there is none, pluses. */
static void *take_packed_steps(void *packed)
{
	char *words[64] = { NULL }, *copy = strdup(packed), *rest = copy;
	for (int i = 0; i < 63 && rest; i++)
		words[i] = strsep(&rest, strchr(packed, ',') ? "," : "+");
	take_steps(words);
	free(copy);
	return NULL;
}

static void step_threads(char **arguments)
{
	for (long left = number(arguments[0]); left > 0; left--) {
		pthread_t thread;
		check(pthread_create(&thread, NULL, take_packed_steps, arguments[1]) == 0,
		      "a thread");
		pthread_join(thread, NULL);
	}
	errno = EDOM;
}

static void step_fork(char **arguments)
{
	fflush(stdout);
	pid_t child = fork();
	if (child == 0) {
		take_packed_steps(arguments[0]);
		exit(0);
	}
	int status;
	check(waitpid(child, &status, 0) == child && status == 0, "the child succeeds");
}

static bool meddling;

static void *meddle(void *unused)
{
	for (long turn = 0; __atomic_load_n(&meddling, __ATOMIC_RELAXED); turn++) {
		redefine(turn);
		if (turn % 64 == 0)
			usleep(100);
	}
	return unused;
}

static void step_meddled(char **arguments)
{
	pthread_t threads[2];
	__atomic_store_n(&meddling, true, __ATOMIC_RELAXED);
	for (int i = 0; i < 2; i++)
		check(pthread_create(&threads[i], NULL, meddle, NULL) == 0, "a thread");
	take_steps(arguments);
	__atomic_store_n(&meddling, false, __ATOMIC_RELAXED);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	exit(0);
}

static void step_no_counter(char **arguments)
{
	(void)arguments;
	check(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0, "PR_SET_TSC");
	ANNOTATE_SETUP;
}

static const struct step steps[] = {
	{ "define", 1, step_define },	      // NAME: of a group, channel, counter, view and track
	{ "use", 1, step_use },		      // TEXT: on that channel and as a job, and a value
	{ "redefine", 1, step_redefine },     // COUNT: times
	{ "tracks", 1, step_tracks },	      // COUNT: further ones
	{ "states", 1, step_states },	      // COUNT: of an activity counter
	{ "image", 1, step_image },	      // SIZE
	{ "firmware", 2, step_firmware },     // PATH SINCE: prints the result
	{ "sample", 1, step_sample },	      // ADDRESS: prints whether a capture runs
	{ "scope", 1, step_scope },	      // NAME: with a marker inside
	{ "threads", 2, step_threads },	      // COUNT STEP,ARGUMENT,...: one after another
	{ "fork", 1, step_fork },	      // STEP,ARGUMENT,...
	{ "meddled", 0, step_meddled },	      // takes the other steps while two threads redefine
	{ "no-counter", 0, step_no_counter }, // makes reading the CPU's counter a segfault
	{ "wait", 0, step_wait },	      // for SIGUSR1
	{ NULL, 0, NULL },
};

static void take_steps(char **words)
{
	sigset_t before, after;
	pthread_sigmask(SIG_SETMASK, NULL, &before);
	errno = EDOM;
	run_steps(steps, words);
	check(errno == EDOM, "errno is left alone");
	pthread_sigmask(SIG_SETMASK, NULL, &after);
	for (int signal_number = 1; signal_number < NSIG; signal_number++)
		check(sigismember(&before, signal_number) == sigismember(&after, signal_number),
		      "the signal mask is left alone");
}

int main(int argc, char **argv)
{
	(void)argc;
	setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
	block_go();
	ANNOTATE_SETUP;
	take_steps(argv + 1);
	return 0;
}
