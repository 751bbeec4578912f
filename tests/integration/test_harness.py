"""The harness keeps tests from copying the stacks of the whole machine."""

import pytest

from harness.privacy import copies_every_stack


@pytest.mark.parametrize("line", [
    "gharial record", "gharial record --stacks auto", "gharial record --process=app",
    "gharial record --system-wide --pid 7", "gharial record --system-wide -- app --stacks fp",
    "gharial record --stacks fp --stacks=auto", "gatord -o file", "gatord -o file -Q app"])
def test_a_capture_of_every_stack_is_refused(lab, line):
    with pytest.raises(AssertionError, match="--stacks fp"):
        lab.start(*f"/nonexistent/{line}".split())


@pytest.mark.parametrize("line", [
    "gharial record -- app --process x", "gharial record --pid 7", "gharial record --stacks=fp",
    "gharial report --process app", "gatord -o file -A app", "gatord -o file -Q app --stacks none",
    "gatord --allow-command"])
def test_other_commands_are_allowed(line):
    assert not copies_every_stack(line.split())
