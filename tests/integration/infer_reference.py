"""Compares inferred unwind rules with a compiler's tables, at every instruction that they cover.

    python3 infer_reference.py [--every N] [--list VERDICT] FILE [DEBUG_FILE]

A 32-bit file needs its mapping symbols, so a stripped one needs its debug file.
"""

import argparse
import bisect
import re
import struct
import subprocess
from collections import Counter, namedtuple
from pathlib import Path

from harness import BUILD

INFER_RULES = BUILD / "tests/tools/infer_rules"

Rule = namedtuple("Rule", "base offset kept")
Place = namedtuple("Place", "kind address rule")
Outcome = namedtuple("Outcome", "place answer verdict")

# The return address and the other kept registers, as readelf names them.
KEPT = {32: ("ra", "r11", "r7"), 64: ("ra", "x29", "x19")}
STACK_POINTER = {32: 13, 64: 31}
PADDING = {"t": (0xbf00, 0x46c0, 0xf3af8000), "a": (0xe320f000, 0xe1a00000), "x": (0xd503201f,)}


def _readelf(*words):
    """Its status is ignored, as it objects to the empty .eh_frame of a debug file."""
    return subprocess.run(["readelf", "--wide", "--debug-dump=no-follow-links", *words],
                          capture_output=True, text=True).stdout


def _parse_row(columns, line, bits):
    """None for a row that is no plain rule, as at a thread's entry or in a signal trampoline."""
    row = dict(zip(columns, re.sub(r" \(\w+\)", "", line).split()))
    cfa = re.fullmatch(r"(?:sp|[rx](\d+))([+-]\d+)", row["CFA"])
    if not cfa:
        return None
    kept = tuple("same" if row.get(name, "u") in "us" else row[name] for name in KEPT[bits])
    return Rule(int(cfa[1] or STACK_POINTER[bits]), int(cfa[2]), kept)


def _functions(path, bits):
    """Yields the start, the end and the rows of each FDE."""
    for entry in _readelf("--debug-dump=frames-interp", path).split("\n\n"):
        head, *lines = entry.strip().splitlines() or [""]
        extent = re.search(r"FDE .* pc=(\w+)\.\.(\w+)", head)
        if not extent or not int(extent[1], 16):
            continue
        start, end = int(extent[1], 16), int(extent[2], 16)
        rows = {start: Rule(STACK_POINTER[bits], 0, ("same",) * 3)}
        for line in lines[1:]:
            rows[int(line.split()[0], 16)] = _parse_row(lines[0].split(), line, bits)
        yield start, end, rows


def _is_call(mode, word):
    if mode == "t":
        return word & 0xf800c000 == 0xf000c000 or word & 0xffffff87 == 0x4780
    if mode == "a":
        return word >> 24 & 15 == 11 or word >> 25 == 0x7d or word & 0x0ffffff0 == 0x012fff30
    return word >> 26 == 0x25 or word & 0xfffffc1f == 0xd63f0000


class Image:
    def __init__(self, path, debug_path=None):
        self.path = path
        self.debug_path = debug_path or path
        self.content = Path(path).read_bytes()
        self.bits = 32 * self.content[4]
        self.segments = [[int(field, 16) for field in fields] for fields in re.findall(
            r"LOAD +(\w+) (\w+) \w+ (\w+)", _readelf("--segments", path))]
        self.modes = [(0, "d" if self.bits == 32 else "x")] + sorted(
            (int(address, 16), mode) for address, mode in re.findall(
                r": (\w+) .* \$([atdx])\b", _readelf("--syms", self.debug_path)))

    def _instructions(self, address, end):
        """Yields the address, size, mode and bits of each, but not of data or padding."""
        shift = next(offset - start for offset, start, size in self.segments
                     if start <= address < start + size)
        while address < end:
            mode = self.modes[bisect.bisect(self.modes, (address, "z")) - 1][1]
            low, high = struct.unpack_from("<HH", self.content, address + shift)
            if mode in "ax":
                size, word = 4, high << 16 | low
            elif mode == "t" and low >= 0xe800:
                size, word = 4, low << 16 | high
            else:
                size, word = 2, low
            if mode != "d" and word not in PADDING[mode]:
                yield address, size, mode, word
            address += size

    def places(self):
        """Every instruction as if sampled, and every return address."""
        for start, end, rows in _functions(self.debug_path if self.bits == 32 else self.path,
                                           self.bits):
            starts = sorted(rows)
            for address, size, mode, word in self._instructions(start, end):
                rule = rows[starts[bisect.bisect(starts, address) - 1]]
                if not rule:
                    continue
                yield Place("sampled", address, rule)
                if _is_call(mode, word) and rule.kept[0] != "same":
                    yield Place("return", address + size + (mode == "t"), rule)


def _judge(place, answer):
    if answer == "nothing":
        return "nothing"
    _, cfa, *kept = answer.split()
    base, offset = map(int, re.fullmatch(r"r(\d+)([+-]\d+)", cfa).groups())
    if base == 29 and place.rule.kept[1] == f"c{-offset}":  # x29 points to where it was saved
        base, offset = place.rule.base, place.rule.offset
    if base == place.rule.base and offset != place.rule.offset:
        return "wrong"
    for ours, theirs in zip(kept, place.rule.kept):
        # Between a save and the first change, and after a reload, both places hold the value.
        either = place.kind == "sampled" and "same" in (ours, theirs) and ours[0] in "cs"
        if ours != theirs and not either:
            return "wrong"
    return "right" if base == place.rule.base else "other base"


def compare(path, debug_path=None, every=1):
    """The outcome at every so many places."""
    places = list(Image(path, debug_path).places())[::every]
    questions = "".join(f"{place.kind[0]} {place.address:x}\n" for place in places)
    answers = subprocess.run([INFER_RULES, path], input=questions, capture_output=True, text=True,
                             check=True).stdout.splitlines()
    assert len(answers) == len(places)
    return [Outcome(place, answer, _judge(place, answer)) for place, answer in zip(places, answers)]


def tally(outcomes, kind):
    return Counter(outcome.verdict for outcome in outcomes if outcome.place.kind == kind)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("debug_file", nargs="?")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try one place in N")
    parser.add_argument("--list", action="append", default=[], metavar="VERDICT",
                        choices=["wrong", "nothing", "other base"], help="print these places")
    options = parser.parse_args()
    outcomes = compare(options.file, options.debug_file, options.every)
    for place, answer, verdict in outcomes:
        if verdict in options.list:
            base, offset, kept = place.rule
            print(f"{verdict}: {place.kind} {place.address:x}: {answer};",
                  f"the table has r{base}{offset:+}", *kept)
    for kind in "sampled", "return":
        counts = tally(outcomes, kind)
        print(f"{counts.total()} {kind}:", ", ".join(
            f"{count / counts.total():.3%} {verdict}" for verdict, count in sorted(counts.items())))


if __name__ == "__main__":
    main()
