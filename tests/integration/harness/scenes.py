"""The workload `scenes`: the call chains that it can have, and judging its stacks by them.

What is here knows no architecture, so native tests and the boards' tests judge stacks alike.
"""

import functools
import itertools
import re
from collections import Counter

from .paths import WORKLOAD_SOURCES
from .reader import ELF_IMAGE, KERNEL_IMAGE, UNMAPPED
from .stacks import End, assert_share, read_samples, select

SOURCE = WORKLOAD_SOURCES / "scenes.c"

# A stack is right if it is a chain, or the outer part of one. A tilde stands for one or more frames
# of the C library or the vDSO, or for a PLT stub.
MAIN = "_start ~ main repeat"
BETWEEN_SCENES = "_start ~ main read_clock ~"
THREAD = "~ run_thread repeat"
SPLIT = ["split outer sixty", "split outer inner thirty", "split leaf"]


def _under(root, *chains):
    return [f"{root} {chain}" for chain in (*chains, "read_clock ~")]


def _interrupted(scene, handler):
    """On a busy machine the signal can come before the wait for it."""
    return _under(MAIN, f"{scene} interrupt await_signal ~ {handler} leaf",
                  f"{scene} interrupt ~ {handler} leaf")


CHAINS = {
    "split": _under(MAIN, *SPLIT),
    "threads": _under(MAIN, "threads ~") + _under(THREAD, *SPLIT),
    "sort": _under(MAIN, "sort ~ compare weigh"),
    "plain_signal": _interrupted("plain_signal", "on_signal"),
    "info_signal": _interrupted("info_signal", "on_siginfo on_signal"),
    "signal_stack": _interrupted("signal_stack", "on_signal"),
    "tiny_calls": _under(MAIN, "tiny_calls small ~"),
    "vdso": _under(MAIN, "vdso read_clock ~"),
    "kernel": _under(MAIN, "kernel ~"),
    "odd_frames": _under(MAIN, "odd_frames realigned leaf"),
    "deep": _under(MAIN, "deep" + " descend" * 20 + " sixty"),
    "untouched": _under(MAIN, "untouched sixty"),
}
OWN_FUNCTIONS = {word for chains in CHAINS.values() for word in " ".join(chains).split()} - {"~"}

# Those in which every stack can be followed to its thread's entry.
WHOLE_SCENES = ["split", "threads", "sort", "plain_signal", "info_signal", "tiny_calls", "vdso",
                "kernel", "odd_frames"]


def outline(stack):
    """Its frames outside the kernel, written as a chain is. One that cannot be right is a "?"."""
    def word(frame):
        if frame.kind in (UNMAPPED, KERNEL_IMAGE):
            return "?"
        return frame.function if frame.function in OWN_FUNCTIONS else "~"

    return re.sub("~( ~)+", "~", " ".join(map(word, stack.user_frames)))


def is_whole_and_correct(scene, stack):
    """Where the library is the innermost frame, lost callers must not pass for a short chain."""
    words = outline(stack)
    return stack.end == End.COMPLETE and words != "_start ~" and any(
        f"{chain} ".startswith(f"{words} ") for chain in (*CHAINS[scene], BETWEEN_SCENES))


def is_cut_and_correct(scene, end, stack):
    """It stops for that reason, and what it has is the inner end of the scene's first chain."""
    return stack.end == end and CHAINS[scene][0].endswith(f" {outline(stack)}")


class Performance:
    """A finished Recording of programs built from scenes.c. They go by their process names."""

    def __init__(self, recording):
        self.capture = recording.wait()
        self.samples = read_samples(self.capture)
        played = re.findall(r"^played (\d+) (\w+) (\d+) (\d+)$", recording.process.stdout, re.M)
        self._stacks = {}
        for pid, scene, start, end in played:
            pid, span = int(pid), range(int(start), int(end))
            for sample in self.samples:
                if sample.process.pid == pid and sample.time in span:
                    key = sample.process.name, scene
                    self._stacks.setdefault(key, Counter())[sample.stack] += 1

    def stacks(self, program, scene):
        """Those of every sample that was taken during the scene."""
        return self._stacks[program, scene]

    def assert_whole(self, programs, scenes, at_least=0.99):
        """Each scene of each program must reach the share by itself."""
        failures = []
        for program, scene in itertools.product(programs, scenes):
            try:
                assert_share(self.stacks(program, scene),
                             functools.partial(is_whole_and_correct, scene), at_least,
                             f"{program}, {scene}, whole and correct")
            except AssertionError as failure:
                failures.append(str(failure))
        assert not failures, "\n".join(failures)

    def assert_cut(self, program, scene, end):
        """Only the samples in the scene's innermost function lie beyond the obstacle."""
        innermost = CHAINS[scene][0].split()[-1]
        beyond = select(self.stacks(program, scene), lambda s: s.frames[-1].function == innermost)
        assert_share(beyond, functools.partial(is_cut_and_correct, scene, end), 0.99,
                     f"{program}, {scene}, {end.name} and correct")
        return beyond

    def assert_right_at_every_instruction(self, program):
        """In a small function, its PLT stub and its callee, not one stack may be wrong."""
        stacks = select(self.stacks(program, "tiny_calls"),
                        lambda stack: stack.frames[-1].kind == ELF_IMAGE)
        assert_share(stacks, functools.partial(is_whole_and_correct, "tiny_calls"), 1,
                     f"{program}, every instruction")
        return {stack.frames[-1] for stack in stacks}
