"""The annotation library as users build it, and as a guest in their programs."""

import platform

import pytest

from harness import BUILD, WORKLOAD_SOURCES, require_perf, require_tools, wait_until
from harness.annotating import attach, resume

EVERY_MACRO = r"""
#include <stdio.h>
#include "streamline_annotate.h"

ANNOTATE_DEFINE;

int main(void)
{
    int evaluated = 0;
    ANNOTATE_MARKER_STR((evaluated++, "too early"));
    ANNOTATE_SETUP;
    ANNOTATE_SETUP;
    ANNOTATE_MARKER();
    ANNOTATE_MARKER_STR((evaluated++, "text"));
    ANNOTATE_MARKER_COLOR((evaluated++, ANNOTATE_BLUE));
    ANNOTATE_MARKER_COLOR_STR((evaluated++, ANNOTATE_RED), "both");
    gator_annotate_flush();
    printf("%d\n", evaluated);
    return 0;
}
"""

PLUGIN = r"""
#include "gator_aux.h"

void plugin_mark(void)
{
    ANNOTATE_SETUP;
    ANNOTATE_NAME_CHANNEL(1, 0, "channel");
    gator_aux_image(0, "/proc/self/exe", 0, 0);
    ANNOTATE_MARKER_STR("plugin");
}
"""

# Each round uses it from a thread that ends, one that stays, and the one that unloads it.
PLUGIN_HOST = r"""
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void (*plugin_mark)(void);
static pthread_barrier_t turn;

static void *mark_once(void *unused)
{
    plugin_mark();
    return unused;
}

static void *mark_each_round(void *unused)
{
    for (;; pthread_barrier_wait(&turn)) {
        pthread_barrier_wait(&turn);
        plugin_mark();
    }
}

static void use_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    plugin_mark = (void (*)(void))dlsym(plugin, "plugin_mark");
    plugin_mark();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    pthread_t thread;
    pthread_create(&thread, NULL, mark_once, NULL);
    pthread_join(thread, NULL);
    dlclose(plugin);
    assert(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

static long mapped_pages(void)
{
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    assert(fscanf(file, "%ld", &pages) == 1);
    fclose(file);
    return pages;
}

int main(int argc, char **argv)
{
    int first_free_fd = dup(0);
    close(first_free_fd);
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, mark_each_round, NULL);
    use_plugin(argv[1]);
    long pages = mapped_pages();
    for (int i = 1; i < 20; i++)
        use_plugin(argv[1]);
    assert(mapped_pages() == pages);
    for (int i = 0; i < 8; i++)
        assert(dup(0) == first_free_fd + i);
    return fork() < 0;
}
"""

# Set up before main(), the library cannot tell exit() from dlclose().
EXIT_AMID_THREADS = r"""
#include <pthread.h>
#include <unistd.h>

void plugin_mark(void);

static void *mark_for_ever(void *unused)
{
    for (;;)
        plugin_mark();
}

int main(void)
{
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, mark_for_ever, NULL);
    usleep(5000);
}
"""

EARLY_PLUGIN = r"""
#include <unistd.h>
#include "streamline_annotate.h"

static __attribute__((constructor)) void begin(void) { ANNOTATE_SETUP; }

static __attribute__((destructor(101))) void after_the_librarys_end(void)
{
    usleep(2000);
    ANNOTATE_MARKER_STR("last");
}

void plugin_mark(void)
{
    ANNOTATE_NAME_CHANNEL(1, 0, "channel");
}
"""

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def texts_of(lab, capture):
    return [row["text"] for row in lab.report(capture, "log")]


@pytest.mark.parametrize("compiler, flags", [
    ("cc", ["-std=c99"]), ("cc", ["-std=c99", "-O0", "-static"]), ("c++", ["-std=c++11", "-O0"]),
], ids=["c99", "static", "c++"])
def test_one_command_builds_every_macro_without_a_warning(lab, compiler, flags):
    require_tools(compiler)
    program = lab.compile(EVERY_MACRO, *flags, *STRICT, compiler=compiler, annotate=True)
    alone = lab.run(program)
    assert (alone.stdout, alone.stderr) == ("4\n", "")

    recording = lab.start_local_record("-A", program)
    assert texts_of(lab, recording.wait()) == ["", "text", "", "both"]
    assert recording.process.stdout == "4\n"


def test_a_plugin_that_annotates_is_unloaded_without_a_trace(lab):
    plugin = lab.compile(PLUGIN, "-O0", "-shared", "-fPIC", annotate=True)
    capture = lab.record_locally("-A", lab.compile(PLUGIN_HOST, "-ldl"), plugin)
    assert texts_of(lab, capture) == ["plugin"] * 60


def test_threads_may_annotate_while_the_program_exits(lab):
    plugin = lab.compile(EARLY_PLUGIN, "-O0", "-shared", "-fPIC", annotate=True)
    capture = lab.record_locally("-r", 0, "-A", "sh", "-ec", 'for i in 1 2 3 4 5; do "$0"; done',
                                 lab.compile(EXIT_AMID_THREADS, plugin))
    assert texts_of(lab, capture) == ["last"] * 5


if platform.machine() == "x86_64":
    def test_a_thread_that_may_not_read_the_counter_asks_the_kernel(lab):
        program = lab.start(lab.workload("narrator"), "wait", "scope", "before", "wait",
                            "no-counter", "scope", "after", "threads", 1, "use,child", "wait")
        recording = attach(lab, program)
        resume(program, 1)
        wait_until(lambda: texts_of(lab, recording.capture), "the daemon to take the ring")
        resume(program, 2)
        assert texts_of(lab, recording.stop()) == ["before", "inside", "before",
                                                   "after", "inside", "after", "child"]


@pytest.mark.parametrize("variable", ["", "nonsense", "0" * 16 + ":", "0" * 16 + ":/" + "x" * 200])
def test_a_bad_variable_does_no_harm(lab, variable):
    program = lab.run(lab.workload("markers"), "series", "a", 3, env={"GHARIAL_ANNOTATE": variable})
    assert (program.stdout, program.stderr) == ("done a 3\n", "")


def test_a_limit_on_file_sizes_makes_rings_smaller_and_raises_no_signal(lab):
    require_tools("prlimit")
    markers = lab.workload("markers")
    capture = lab.record_locally("-A", "prlimit", "--fsize=20000", markers, "mark", "small")
    assert texts_of(lab, capture) == ["small"]
    lab.run("prlimit", "--fsize=0", markers, "mark", "none")


def test_sanitizers_find_nothing_in_the_library(lab):
    program = lab.compile(WORKLOAD_SOURCES / "narrator.c", "-D_GNU_SOURCE", "-O0",
                          "-fsanitize=address,undefined", annotate=True)
    capture = lab.record_locally(
        "-r", 0, "-A", program, "redefine", 300, "states", 60, "firmware", program, 0,
        "threads", 50, "define,a,use,b,scope,c,image,20000,sample,0", "fork", "use,child")
    assert len(texts_of(lab, capture)) == 50 * 5 + 1


def test_the_example_has_its_markers_and_hot_functions(lab):
    require_perf()
    capture = lab.record_locally("-A", lab.reachable(BUILD / "bin/gharial-example"), 0.5)
    assert texts_of(lab, capture) == ["start", *(f"zoom x{2 ** i}" for i in range(8)), "done"]
    sampled = {row["function"] for row in lab.report(capture) if row["self"]}
    assert sampled >= {"render_fractal", "blur_picture"}
