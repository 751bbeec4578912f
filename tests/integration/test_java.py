"""The Java binding in a real JVM, with JNI's own checks on. java/Scenes.java is the program."""

import shutil
import subprocess
import zipfile
from collections import defaultdict

import pytest

from harness import BUILD, ROOT, TIMEOUT_S, require, require_tools
from harness.linking import JNI_LIBRARY, assert_needs_only_libc, exports_of
from harness.reader import Capture

JAR = BUILD / "lib/gharial-annotate.jar"
MARKER, TEXT, BEGIN, END = 1, 2, 4, 5
CHANNEL_LABEL, GROUP_LABEL = 1, 2
RED, GREEN, BLUE = 0x0000ff1b, 0x00ff001b, 0xff00001b


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    require_tools("java", "javac")
    require(JAR.exists(), "needs a build that found a JDK")
    folder = tmp_path_factory.mktemp("classes")
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-cp", JAR, "-d", folder,
                    ROOT / "tests/integration/java/Scenes.java"], check=True, timeout=TIMEOUT_S)
    return folder


def scenes(classes, *options, jar=JAR):
    return ["java", "-Xcheck:jni", "-XX:-UsePerfData", *options, "-cp", f"{jar}:{classes}",
            "Scenes"]


def annotations_by_thread(capture):
    """For each thread's name, its rows and their texts."""
    threads = {row.id: row.name for epoch in capture.epochs for row in epoch.threads.values()}
    rows = defaultdict(list)
    for epoch in capture.epochs:
        for row in epoch.annotations:
            rows[threads[row.thread]].append(row._replace(text=epoch.text_of(row)))
    return rows


def summary(rows):
    return [(row.kind, row.colour, row.text) for row in rows]


def assert_markers(rows):
    assert summary(rows["markers"]) == [
        (MARKER, 0, "plain"), (MARKER, RED, "café \N{CROCODILE}"),
        (MARKER, 0x5634121b, "before\N{SYMBOL FOR NULL}after"), (MARKER, 0, ""),
        (MARKER, 0, "x" * 32768)]


def assert_texts(capture, rows):
    labels = {(label.kind, label.owner, label.number): label
              for epoch in capture.epochs for label in epoch.labels}
    assert summary(rows) == [(TEXT, 0, "seeking"), (TEXT, GREEN, "busy"), (TEXT, 0, "")]
    disk, state, ended = (labels[CHANNEL_LABEL, row.thread, row.channel] for row in rows)
    assert (disk.name, state.name, ended.name) == ("disk", "state", "disk")
    assert (labels[GROUP_LABEL, disk.owner, disk.parent].name, state.parent) == ("I/O", 0)


def assert_regions(rows):
    assert summary(rows["regions"]) == [(BEGIN, 0, "outer"), (BEGIN, BLUE, "inner"), (END, 0, ""),
                                        (MARKER, 0, "caught"), (END, 0, "")]
    outer, inner, inner_end, _, outer_end = (row.number for row in rows["regions"])
    assert outer == outer_end != inner == inner_end
    for thread, name in (("owner", "mine"), ("thief", "own")):
        assert summary(rows[thread]) == [(BEGIN, 0, name), (MARKER, 0, f"still {name}"),
                                         (END, 0, "")]


def assert_counters(lab, path):
    counters = {row["counter"]: row for row in lab.report(path, "counters")}
    queued, sent, load = (counters[name] for name in ("Jobs/Queued", "Net/Sent", "Motor/Load"))
    assert (queued["min"], queued["max"]) == (3, 5_000_000_000)
    assert (sent["sum"], sent["unit"]) == (120, "B")
    assert (load["min"], load["max"], load["unit"]) == (2, 37.25, "%")


def assert_every_scene(lab, path):
    capture = Capture(path)
    rows = annotations_by_thread(capture)
    assert set(rows) == {"markers", "texts-1", "texts-2", "regions", "owner", "thief"}
    assert_markers(rows)
    assert_texts(capture, rows["texts-1"])
    assert_texts(capture, rows["texts-2"])
    assert_regions(rows)
    assert_counters(lab, path)
    assert lab.health(path)["lost_annotations"] == 1  # the marker that is too long


def test_a_launched_program_s_annotations_are_in_the_capture(lab, classes):
    recording = lab.start_local_record("-r", 0, "-A", *scenes(classes))

    assert_every_scene(lab, recording.wait())
    assert recording.process.stdout == "capturing: true\nloaded\n"


def test_a_program_that_started_first_is_heard_with_its_counters(lab, classes):
    program = lab.start(*scenes(classes), "wait", stdin=subprocess.PIPE)
    program.wait_for_line("waiting")
    recording = lab.start_local_record("-r", 0, "--pid", program.pid)
    program.popen.stdin.close()
    program.wait()

    assert_every_scene(lab, recording.wait())


def test_a_lone_jar_finds_its_library_on_the_library_path(lab, classes):
    jar = shutil.copy(JAR, lab.folder)
    program = lab.run(*scenes(classes, f"-Djava.library.path={BUILD / 'lib'}", jar=jar))

    assert program.stdout == "capturing: false\nloaded\n"
    assert "Exception" not in program.stderr


def test_without_its_library_the_jar_does_nothing_and_says_why(lab, classes):
    jar = shutil.copy(JAR, lab.folder)
    program = lab.run(*scenes(classes, "-Djava.library.path=/nowhere", jar=jar))

    capturing, reason = program.stdout.splitlines()
    assert capturing == "capturing: false"
    assert f"{lab.folder}/libgharial_annotate_jni.so" in reason and "java.library.path" in reason
    assert "Exception" not in program.stderr


def test_the_binding_needs_only_java_8_and_libc(lab, classes):
    require_tools("readelf")
    with zipfile.ZipFile(JAR) as jar:
        versions = {jar.read(name)[6:8] for name in jar.namelist() if name.endswith(".class")}

    assert versions == {(52).to_bytes(2, "big")}
    assert exports_of(lab, BUILD / JNI_LIBRARY) == {"JNI_OnLoad": ""}
    assert_needs_only_libc(lab, BUILD / JNI_LIBRARY)
