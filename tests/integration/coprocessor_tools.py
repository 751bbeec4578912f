"""Firmware for tests of coprocessors, and what reports say of it."""

from pathlib import Path

from harness import require_tools

SOURCE = Path(__file__).parent / "firmware/cortex_m.c"
HOT_LINE = next(number for number, line in enumerate(SOURCE.read_text().split("\n"), 1)
                if "the hot line" in line)


class Firmware:
    """`address` has each function's, as llvm-nm gives it."""

    def __init__(self, lab, hot="hot", *flags, target="thumbv7m-none-eabi"):
        require_tools("clang", "ld.lld", "llvm-nm")
        self.path = lab.folder / f"{hot}.elf"
        lab.run("clang", f"--target={target}", "-O1", "-g", "-ffreestanding", f"-DHOT={hot}", "-c",
                SOURCE, "-o", f"{hot}.o")
        lab.run("ld.lld", "-T", SOURCE.with_suffix(".ld"), *flags, f"{hot}.o", "-o", self.path)
        symbols = map(str.split, lab.run("llvm-nm", self.path).stdout.splitlines())
        self.address = {name: int(value, 16) & ~1 for value, _, name in symbols}


def self_samples(lab, capture, *filters):
    return {row["function"]: row["self"] for row in lab.report(capture, "functions", *filters)}


def findings(lab, capture):
    return {each["code"]: each["message"] for each in lab.health(capture)["findings"]}
