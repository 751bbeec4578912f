"""No test copies the stacks of programs that it did not start: they can hold anybody's secrets."""

import itertools
from pathlib import Path

COMMAND_FLAGS = {"--", "-A", "--app"}
PID_FLAGS = {"--pid", "-i"}
WHOLE_MACHINE_FLAGS = {"--system-wide", "--process", "-Q", "--wait-process"}


def _own_words(argv):
    """Up to a command to launch, with --flag=value as two words."""
    words = itertools.takewhile(lambda word: word not in COMMAND_FLAGS, argv)
    return [part for word in words for part in word.split("=", 1)]


def _records(words):
    if Path(words[0]).name == "gharial":
        return words[1:2] == ["record"] and "--help" not in words
    return Path(words[0]).name == "gatord" and bool({"-o", "--output"} & set(words))


def copies_every_stack(argv):
    """Whether a command line records a whole machine with --stacks auto."""
    argv = [str(word) for word in argv]
    words = _own_words(argv)
    follows = COMMAND_FLAGS & set(argv) or PID_FLAGS & set(words)
    sees_everything = not follows or bool(WHOLE_MACHINE_FLAGS & set(words))
    modes = ["auto", *(value for flag, value in zip(words, words[1:]) if flag == "--stacks")]
    return _records(words) and sees_everything and modes[-1] not in ("fp", "none")
