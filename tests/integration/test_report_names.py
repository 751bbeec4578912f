"""Whatever a program calls itself or its markers stays text in every format."""

import csv
import io
import os
import re

import pytest

from harness.phases import phases_capture

NAME = "=a;b\n\x1b[2J\"c"
TEXTS = [NAME, "@SUM(A1)", " +1,2", "\x1b]0;title\x07\r", "caf\u00e9 \U0001f40a \u202e\x9b"]
STRAY_BYTES = os.fsdecode(b"stray \xff\xc3")
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
VIEWS = ["processes", "threads", "log", "info"]


@pytest.fixture(scope="module")
def capture():
    with phases_capture(*TEXTS, STRAY_BYTES) as path:
        yield path


def test_json_gives_the_text_back(lab, capture):
    assert lab.report(capture, "processes", "--process", NAME)[0]["process"] == NAME
    texts = [row["text"] for row in lab.report(capture, "log", "--from", f"marker:{NAME}")]
    assert texts == TEXTS + ["stray \ufffd\ufffd"]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_nothing_drives_the_terminal(lab, capture, view, form):
    output = lab.folder / "output"
    with output.open("w") as stdout:
        lab.gharial("report", capture, "--view", view, "--format", form, stdout=stdout)
    text = output.read_bytes().decode("utf-8")
    assert "[2J" in text
    assert not CONTROL.search(text)


@pytest.mark.parametrize("view", VIEWS)
def test_csv_has_no_formulas(lab, capture, view):
    text = lab.gharial("report", capture, "--view", view, "--format", "csv").stdout
    header, *rows = csv.reader(io.StringIO(text))
    assert len(rows) == text.count("\n") - 1 == len(lab.report(capture, view))
    for row in rows:
        assert len(row) == len(header)
        assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in row)


def test_folded_lines_stay_whole(lab, capture):
    folded = lab.folded(capture, "--process", NAME)
    assert {stack[0] for stack in folded} == {'=a:b\\n\\x1b[2J"c'}
    assert sum(folded.values()) == lab.health(capture, "--process", NAME)["samples"]
