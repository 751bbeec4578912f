"""The annotation library as users build it, and as a guest in their programs."""

import pytest

from harness import BUILD, WORKLOAD_SOURCES, require_perf, require_tools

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
#include "streamline_annotate.h"

void plugin_mark(void)
{
    ANNOTATE_SETUP;
    ANNOTATE_MARKER_STR("plugin");
}
"""

PLUGIN_HOST = r"""
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

static void *use_plugin(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(plugin, "plugin_mark"))();
    dlclose(plugin);
    assert(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    return NULL;
}

int main(int argc, char **argv)
{
    int first_free_fd = dup(0);
    close(first_free_fd);
    for (int i = 0; i < 50; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, use_plugin, argv[1]);
        pthread_join(thread, NULL);
    }
    assert(dup(0) == first_free_fd);
    return fork() < 0;
}
"""

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def texts_of(lab, capture):
    return [row["text"] for row in lab.report(capture, "log")]


@pytest.mark.parametrize("compiler, flags", [
    ("cc", ["-std=c99"]), ("cc", ["-std=c99", "-O0", "-static"]), ("c++", ["-std=c++11"]),
], ids=["c99", "static", "c++"])
def test_one_command_builds_every_macro_without_a_warning(lab, compiler, flags):
    require_tools(compiler)
    program = lab.compile(EVERY_MACRO, *flags, *STRICT, compiler=compiler, annotate=True)
    alone = lab.run(program)
    assert (alone.stdout, alone.stderr) == ("4\n", "")

    recording = lab.start_local_record("-A", program)
    assert texts_of(lab, recording.wait()) == ["", "text", "", "both"]
    assert recording.process.stdout == "4\n"


def test_a_plugin_that_annotates_can_be_unloaded(lab):
    plugin = lab.compile(PLUGIN, "-shared", "-fPIC", annotate=True)
    capture = lab.record_locally("-A", lab.compile(PLUGIN_HOST, "-ldl"), plugin)
    assert texts_of(lab, capture) == ["plugin"] * 50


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
    program = lab.compile(WORKLOAD_SOURCES / "markers.c", "-D_GNU_SOURCE",
                          "-fsanitize=address,undefined", annotate=True)
    capture = lab.record_locally("-r", 0, "-A", program, "threads", 4, 1000, "churn", 100, 10)
    assert len(texts_of(lab, capture)) == 5000


def test_the_example_has_its_markers_and_hot_functions(lab):
    require_perf()
    capture = lab.record_locally("-A", lab.reachable(BUILD / "bin/gharial-example"), 0.5)
    assert texts_of(lab, capture) == ["start", *(f"zoom x{2 ** i}" for i in range(8)), "done"]
    sampled = {row["function"] for row in lab.report(capture) if row["self"]}
    assert sampled >= {"render_fractal", "blur_picture"}
