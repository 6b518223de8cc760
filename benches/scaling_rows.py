"""Each operation at ten times its usual size, beside ten of the usual size, with its memory."""

import ctypes
import re
from collections.abc import Iterator
from pathlib import Path

from operations import OPERATIONS, Work
from timing import Row, race

FACTOR = 10
ROUNDS = 3
RESET_PEAK = "5"


def memory_mb(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) / 1000


def peak_mb(work: Work) -> float:
    """What it needs beyond its inputs and the caller's outputs."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text(RESET_PEAK)
    before = memory_mb("VmRSS")
    work()
    return memory_mb("VmHWM") - before


def rows() -> Iterator[Row]:
    for operation in OPERATIONS:
        seconds, peaks = [], []
        for size in (operation.usual_size, FACTOR * operation.usual_size):
            work = operation.prepare(size, 1)
            seconds += race(work, rounds=ROUNDS)
            peaks.append(peak_mb(work))
        yield Row(f"scaling/{operation.name}", "c", seconds[1], "ten_usual", FACTOR * seconds[0])
        print(f"    memory: {peaks[0]:.1f} MB, and {peaks[1]:.1f} MB at {FACTOR} times the size")
