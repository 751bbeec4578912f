"""The files in gator_files/, saved again as people and their editors save them."""

import codecs
import re
from pathlib import Path

KINDS = ("session", "configuration", "events", "pmus")
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
KEYWORDS = "sample_rate|buffer_mode|class|display|event|event_delta|color"


def clean(kind):
    return (Path(__file__).with_name("gator_files") / f"{kind}.xml").read_text(encoding="utf-8")


def _booleans(text, yes, no):
    return text.replace('"yes"', f'"{yes}"').replace('"no"', f'"{no}"')


def _shouted(text):
    text = re.sub(rf'\b({KEYWORDS})=("[^"]*")', lambda m: f"{m[1]}={m[2].upper()}", text)
    text = re.sub(r'</?\w+|(?<=\s)\w+(?==")', lambda m: m[0].upper(), _booleans(text, "TRUE", "No"))
    return text.encode()


def _padded(text):
    body = re.sub(r'\b(?!regex)(\w+)="([^"]*)"', "\\1 = ' \\2\u00a0'", text[len(DECLARATION):])
    return body.encode()


def _annotated(text):
    body = re.sub(r"^<\w+", r'\g<0> xmlns="urn:x" xsi:type="y"', text[len(DECLARATION):])
    return ("\n<!-- Licence -->\n" + DECLARATION + '<!DOCTYPE x SYSTEM "absent.dtd">\n'
            + body.replace(">\n", '><!-- <event counter="/"/> -->\n')).encode()


SAVINGS = {
    "clean": str.encode,
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
    "utf-16-said-to-be-utf-8": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-bare": lambda text: text[len(DECLARATION):].encode("utf-16-le"),
    "utf-8-said-to-be-utf-16": lambda text: text.replace("UTF-8", "utf-16").encode(),
    "utf-32": lambda text: text.encode("utf-32"),
    "latin-1": lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "ansi-said-to-be-utf-8": lambda text: _booleans(text, "1", "0").encode("cp1252") + b"\x1a",
    "shouted": _shouted,
    "padded": _padded,
    "annotated": _annotated,
}


def save(folder, saving):
    """Writes one file of each kind, and returns their paths by kind."""
    paths = {kind: folder / f"{kind}-{saving}.xml" for kind in KINDS}
    for kind, path in paths.items():
        path.write_bytes(SAVINGS[saving](clean(kind)))
    return paths


def facts(lab, capture):
    """The values of each key of the info view, as text."""
    found = {}
    for row in lab.report(capture, "info"):
        found.setdefault(row["key"], []).append(str(row["value"]))
    return found


def assert_capture_follows_the_files(lab, capture, pid_max):
    expected = {
        "rate": ["101"], "stacks": ["none"], "duration": ["600"], "size_limit": [str(16 << 20)],
        "exclude_kernel": ["yes"], "reason": ["exited"],
        "optional_counter": ["filesystem_pid_max", "Toy_Core_cnt0:0x11",
                             "PERF_COUNT_SW_PAGE_FAULTS"]}
    found = facts(lab, capture)
    assert {key: found.get(key) for key in expected} == expected
    assert found["event"][-2:] == ["cpu-clock", "PERF_COUNT_SW_PAGE_FAULTS@100"]
    counters = {row["counter"]: row for row in lab.report(capture, "counters")}
    assert [counters["filesystem_pid_max"][key] for key in ("title", "unit", "class", "max")] == [
        "Größe", "µ", "absolute", pid_max / 2]
    assert "Jouet à deux" in counters["Toy_Core_cnt0:0x11"]["note"]
