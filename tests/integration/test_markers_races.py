"""The library under ThreadSanitizer, and its ring against the daemon's own reader."""

import pytest

from harness import ROOT, WORKLOAD_SOURCES

SANITIZE = ["-O1", "-D_GNU_SOURCE", "-fsanitize=thread"]
REPORT_TO_STDERR = {"TSAN_OPTIONS": "halt_on_error=1 exitcode=66 log_path=stderr"}
WRITER, READER = "annotate/gharial_ring.h", "agent/sources/annotate/ring_reader.c"

# The sanitizer knows memory by its address, so here the reader is given the writer's mapping.
BOTH_ENDS = r"""
#include <assert.h>
#include <pthread.h>
#include <sched.h>

#include "agent/sources/annotate/ring_reader.c"
#include "annotate/gharial_ring.h"

#define COUNT 5000

static const char filler[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
static struct ring ring;

bool shared_memory_init(struct shared_memory *memory, int fd, size_t size)
{
    *memory = (struct shared_memory){ .start = ring.shared, .size = size, .fd = fd };
    return true;
}

void shared_memory_deinit(struct shared_memory *memory) {}

static void *write_all(void *unused)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        struct entry entry = entry_of(GHARIAL_RECORD_MARKER, &i, 4, filler, i % sizeof(filler));
        while (!ring_write(&ring, &entry))
            sched_yield();
    }
    return unused;
}

int main(void)
{
    static struct ring_record record;
    struct ring_reader reader;
    struct gharial_offer offer = { .data_offset = RING_DATA_OFFSET, .data_size = 4096 };
    int fd = ring_init(&ring, offer.data_size);
    assert(ring_reader_init(&reader, fd, &offer));
    pthread_t writer;
    pthread_create(&writer, NULL, write_all, NULL);
    for (uint32_t i = 0; i < COUNT; i++) {
        while (ring_reader_peek(&reader, &record) != RING_HAS_RECORD) {
            sched_yield();
            ring_reader_refresh(&reader);
        }
        assert(record.payload_size == 4 + i % sizeof(filler) && !memcmp(record.payload, &i, 4));
        assert(!memcmp(record.payload + 4, filler, i % sizeof(filler)));
        ring_reader_consume(&reader, &record);
    }
    return pthread_join(writer, NULL);
}
"""


def run_both_ends(lab, status):
    """Files in the lab's folder come before the project's."""
    program = lab.compile(BOTH_ENDS, *SANITIZE, "-fno-builtin", "-I", ROOT, "-I", ROOT / "annotate")
    return lab.run(program, status=status, env=REPORT_TO_STDERR)


def test_the_two_ends_of_a_ring_do_not_race(lab):
    assert run_both_ends(lab, 0).stderr == ""


@pytest.mark.parametrize("path, ordering", [
    (WRITER, "ring->head, __ATOMIC_RELEASE"), (READER, "->head, __ATOMIC_ACQUIRE"),
    (READER, "reader->tail, __ATOMIC_RELEASE"), (WRITER, "->tail, __ATOMIC_ACQUIRE"),
], ids=["head-release", "head-acquire", "tail-release", "tail-acquire"])
def test_each_ordering_of_a_ring_is_needed(lab, path, ordering):
    source = (ROOT / path).read_text()
    assert ordering in source
    weakened = lab.folder / path
    weakened.parent.mkdir(parents=True)
    weakened.write_text(source.replace(ordering, ordering[:-len("RELEASE")] + "RELAXED"))
    assert "ThreadSanitizer: data race" in run_both_ends(lab, 66).stderr


def test_threads_that_define_mark_and_succeed_each_other_do_not_race(lab):
    program = lab.compile(WORKLOAD_SOURCES / "narrator.c", *SANITIZE, annotate=True)
    capture = lab.record_locally("-r", 0, "-A", program, "meddled", "threads", 30,
                                 "define,x,tracks,20,scope,s,image,20000", env=REPORT_TO_STDERR)
    assert len(lab.report(capture, "log")) + lab.health(capture)["lost_annotations"] >= 30 * 4
