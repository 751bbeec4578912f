"""For programs that nobody here wrote, gharial and perf report tell the same story.

Both watch the same run, at rates that do not keep step, so only sampling error is between them.
"""

import math
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import require, require_perf, require_tools
from harness.perf import find_perf
from harness.reader import ELF_IMAGE, Capture

PYTHON = "/usr/bin/python3"
PYTHON_WORK = """
import json, re
for _ in range(12):
    table = {str(i): [i * 0.5, i % 7] for i in range(20000)}
    text = json.dumps(table)
    assert len(json.loads(text)) == len(re.findall(r'"\\d+"', text))
    sum(len(key) + value[1] for key, value in sorted(table.items()))
"""
TOP = 8


def write_words(lab, lines):
    choose = random.Random(1).choices
    words = ["".join(choose("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(3000)]
    path = lab.folder / "words.txt"
    path.write_text("".join(" ".join(choose(words, k=4)) + "\n" for _ in range(lines)))
    return path


class Run:
    """One run of a command under both profilers. Only its time outside the kernel counts."""

    def __init__(self, lab, *command):
        require_perf()
        require_tools(command[0], "nm", "readelf")
        self.lab, self.perf, self.name = lab, find_perf(), Path(command[0]).name
        self.capture = lab.record(
            "--rate", 10007, "--stacks", "none", "--", self.perf, "record", "--quiet",
            "--no-buildid-cache", "-e", "cpu-clock:u", "-F", 7919, "--", *command)
        self.read = Capture(self.capture)
        self.paths = {Path(image.path).name: image.path for epoch in self.read.epochs
                      for image in epoch.images.values() if image.kind == ELF_IMAGE}

    def ours(self):
        """Samples by (image, function)."""
        rows = self.lab.report(self.capture, "functions", "--process", self.name)
        return self._count((row["self"], Path(row["image"]).name, row["function"]) for row in rows)

    def theirs(self):
        """The same from perf, which gives an address where it has no name."""
        report = self.lab.run(self.perf, "report", "--stdio", "--quiet", "--comms", self.name,
                              "--fields", "sample,dso,sym", "--field-separator", "\t")
        return self._count(re.findall(r"^ *(\d+) *\t(\S+) *\t\[\.\] (\S+)", report.stdout, re.M))

    def _count(self, rows):
        counts = Counter()
        for samples, image, function in rows:
            if image in self.paths:
                counts[image, function] += int(samples)
        return +counts

    def debug_files(self, image):
        notes = self.lab.run("readelf", "--notes", self.paths[image]).stdout
        candidates = (Path("/usr/lib/debug/.build-id", folder, f"{rest}.debug")
                      for folder, rest in re.findall(r"Build ID: (..)(\w+)", notes))
        return [path for path in candidates if path.exists()]

    def symbols(self, image):
        """Addresses by name, from the image and its debug package."""
        path = self.paths[image]
        if not Path(path).is_file():
            return {}
        listings = [self.lab.run("nm", "--dynamic", path).stdout,
                    self.lab.run("nm", path, *self.debug_files(image)).stdout]
        return {name: address for listing in listings
                for address, name in re.findall(r"^(\w+) [TtWi] ([^@\n]+)", listing, re.M)}


def regroup(counts, key):
    groups = Counter()
    for item, count in counts.items():
        groups[key(*item)] += count
    return groups


def assert_same_shares(ours, theirs):
    """For the top rows of either, within five standard errors, which chance never exceeds."""
    our_total, their_total = sum(ours.values()), sum(theirs.values())
    assert min(our_total, their_total) >= 1000
    for key, _ in ours.most_common(TOP) + theirs.most_common(TOP):
        share = (ours[key] + theirs[key]) / (our_total + their_total)
        error = math.sqrt(share * (1 - share) * (1 / our_total + 1 / their_total))
        assert ours[key] / our_total == pytest.approx(
            theirs[key] / their_total, abs=5 * error + 0.002), key


def assert_same_functions(run):
    """Returns the images that have named functions among the top ones."""
    ours, theirs = run.ours(), run.theirs()
    symbols = {image: run.symbols(image) for image in {image for image, _ in ours | theirs}}

    def function(image, name):
        """Aliases such as memcpy and memmove are one, and so is all unnamed code of an image."""
        return image, symbols[image].get(name.partition("@@")[0])

    ours, theirs = regroup(ours, function), regroup(theirs, function)
    assert_same_shares(ours, theirs)
    return {image for (image, address), _ in ours.most_common(TOP) if address}


def test_python(lab):
    run = Run(lab, PYTHON, "-c", PYTHON_WORK)
    image = Path(PYTHON).resolve().name
    require(run.debug_files(image), "needs Python's debug symbols")
    assert image in assert_same_functions(run)


def test_sort(lab):
    run = Run(lab, "sort", "--parallel=1", "-o", "/dev/null", *[write_words(lab, 100000)] * 15)
    require(run.debug_files("libc.so.6"), "needs the C library's debug symbols")
    assert "libc.so.6" in assert_same_functions(run)


def test_xz(lab):
    run = Run(lab, "xz", "--threads=1", write_words(lab, 60000))
    assert_same_functions(run)

    # Its hot functions have no names in a stripped liblzma, so their addresses are compared too.
    theirs = Counter({(image, int(name, 16)): count for (image, name), count in run.theirs().items()
                      if name.startswith("0x")})
    ours = Counter()
    for epoch, sample in run.read.samples:
        location = epoch.locations[sample.location]
        image = epoch.images[location.image]
        if (epoch.process_of(sample).name == "xz" and image.kind == ELF_IMAGE
                and not run.read.function_at(location)):
            ours[Path(image.path).name, location.address] += 1
    assert_same_shares(ours, theirs)
