"""The stack of each sample in a capture, by name, with the reason for which it ends."""

import enum
import functools
from collections import Counter, namedtuple
from dataclasses import dataclass
from pathlib import Path

from .reader import FIRST_STACK_ID, KERNEL_IMAGE, Capture


class End(enum.IntEnum):
    NOT_TAKEN = 0
    COMPLETE = 1
    FRAME_POINTERS = 2
    TOO_DEEP = 3
    COPY_FULL = 4
    ABSENT_PAGE = 5
    NO_TABLES = 6
    NONSENSE = 7
    OTHER_STACK = 8


@dataclass(frozen=True)
class Frame:
    image: str  # without its folder
    kind: int  # of the image
    function: str  # or None
    address: int

    def __str__(self):
        return f"{self.function or self.image}@{self.address:x}"


@dataclass(frozen=True)
class Stack:
    end: End
    frames: tuple  # from the outermost caller to the sampled instruction

    @property
    def user_frames(self):
        """Without the kernel's frames at the inner end. Any others are wrong, so they stay."""
        frames = self.frames
        while frames and frames[-1].kind == KERNEL_IMAGE:
            frames = frames[:-1]
        return frames

    def __str__(self):
        kernel = ["(kernel)"] * (self.user_frames != self.frames)
        return " ".join([f"[{self.end.name}]", *map(str, self.user_frames), *kernel])


Sample = namedtuple("Sample", "process time stack")


def read_samples(path):
    capture = Capture(path)
    return [sample for epoch in capture.epochs for sample in _samples_of(capture, epoch)]


def _samples_of(capture, epoch):
    @functools.cache
    def frame(location_id):
        location = epoch.locations[location_id]
        image = epoch.images[location.image]
        return Frame(Path(image.path).name, image.kind, capture.function_at(location),
                     location.address)

    @functools.cache
    def stack(callers, location_id):
        frames = [frame(location_id)]
        while callers >= FIRST_STACK_ID:
            frames.append(frame(epoch.stacks[callers].location))
            callers = epoch.stacks[callers].parent
        return Stack(End(callers), tuple(reversed(frames)))

    return [Sample(epoch.process_of(row), row.time, stack(row.stack, row.location))
            for row in epoch.samples]


def stacks_of(samples, process_name):
    return Counter(sample.stack for sample in samples if sample.process.name == process_name)


def select(stacks, condition):
    return Counter({stack: count for stack, count in stacks.items() if condition(stack)})


def share(stacks, condition):
    return sum(select(stacks, condition).values()) / sum(stacks.values())


def assert_share(stacks, condition, at_least, what):
    """Prints the share too, which pytest shows with -rP."""
    __tracebackhide__ = True
    total = sum(stacks.values())
    assert total >= 200, f"{what}: only {total} samples"
    figure = f"{what}: {share(stacks, condition):.2%} of {total} stacks"
    print(figure)
    others = Counter(map(str, select(stacks, lambda stack: not condition(stack)).elements()))
    assert share(stacks, condition) >= at_least, "\n".join(
        [figure, *(f"{count:6} {stack}" for stack, count in others.most_common(8))])
