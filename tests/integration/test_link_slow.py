"""A host that stops reading costs counted losses, but neither memory nor the capture."""

import re
import signal
import time
from pathlib import Path

from harness import wait_until
from harness.process import children

MARKERS = 400_000

# Each marker holds 120 random bytes, so that nothing can make less than 48 MB of them.
STORM = r"""
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "streamline_annotate.h"

int main(int argc, char **argv)
{
    ANNOTATE_SETUP;
    while (access("go", F_OK) != 0)
        usleep(1000);
    for (int i = 0; i < atoi(argv[1]); i++) {
        char text[241] = "";
        for (int j = 0; j < 240; j++)
            text[j] = "0123456789abcdef"[random() % 16];
        ANNOTATE_MARKER_STR(text);
        if (i % 50 == 0)
            usleep(1000); // Each is a context switch, too.
    }
    close(creat("done", 0644));
    while (access("leave", F_OK) != 0)
        usleep(1000);
    return 0;
}
"""


def peak_memory_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def test_host_that_stops_reading_for_ten_seconds(lab):
    # ASan would otherwise hold on to all that is freed.
    sanitizer = f"{lab.env['ASAN_OPTIONS']}:quarantine_size_mb=0"
    daemon = lab.start_daemon("--allow-command", env={"ASAN_OPTIONS": sanitizer})
    storm = lab.compile(STORM, annotate=True)
    recording = lab.start_record(*daemon.target, "--cwd", lab.folder, "--", storm, MARKERS)
    (worker,) = children(daemon.process.pid)
    memory_before_mib = peak_memory_mib(worker)

    recording.process.send_signal(signal.SIGSTOP)
    (lab.folder / "go").touch()
    time.sleep(10)
    wait_until((lab.folder / "done").exists, "the storm's end")
    assert peak_memory_mib(worker) - memory_before_mib < 32
    recording.process.send_signal(signal.SIGCONT)
    (lab.folder / "leave").touch()

    capture = recording.wait()
    health = lab.health(capture)
    assert not health["capture_cut"] and health["command_status"] == 0
    assert health["lost_annotations"] > MARKERS / 2
    assert len(lab.report(capture, "log")) + health["lost_annotations"] == MARKERS
    assert f"warning: lost {health['lost_annotations']} annotations" in recording.process.stderr
