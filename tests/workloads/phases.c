/*
 * phases SECONDS [TEXT]...
 *
 * Three phases of SECONDS of CPU time each, between markers:
 *
 *     "load"    main > load
 *     "solve"   run_solver > solve > refine, which is inlined, in a thread called "solver"
 *     "save"    main > save
 *     "done"
 *
 * Each TEXT is then a marker too, and the first is the process's name throughout.
 */
#include <err.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "streamline_annotate.h"
#include "workload.h"

static uint64_t duration_ns;

static DISTINCT void load(void)
{
	SPIN_FOR(duration_ns);
}

static inline __attribute__((always_inline)) void refine(void)
{
	SPIN_FOR(duration_ns); // the hot line of refine
}

static DISTINCT void solve(void)
{
	refine();
}

static DISTINCT void save(void)
{
	SPIN_FOR(duration_ns);
}

static void *run_solver(void *unused)
{
	prctl(PR_SET_NAME, "solver");
	ANNOTATE_MARKER_COLOR_STR(ANNOTATE_RED, "solve");
	solve();
	KEEP_FRAME();
	return unused;
}

int main(int argc, char **argv)
{
	duration_ns = start_workload(argc, argv);
	if (argc > 2)
		prctl(PR_SET_NAME, argv[2]);
	ANNOTATE_SETUP;

	ANNOTATE_MARKER_STR("load");
	load();
	pthread_t solver;
	if (pthread_create(&solver, NULL, run_solver, NULL) != 0)
		errx(1, "cannot start a thread");
	pthread_join(solver, NULL);
	ANNOTATE_MARKER_STR("save");
	save();
	ANNOTATE_MARKER_STR("done");

	for (int i = 2; i < argc; i++)
		ANNOTATE_MARKER_STR(argv[i]);
	return 0;
}
