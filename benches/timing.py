"""Process CPU time, in rounds that alternate between exoflow and its peer."""

import dataclasses
import functools
import math
import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "target/release/exoflow"
# Before the run is held to one of them.
CORES = sorted(os.sched_getaffinity(0))
ROUNDS = 7
ROUND_SECONDS = 0.2

Call = Callable[[], object]
Clock = Callable[[], float]


@dataclasses.dataclass
class Row:
    name: str
    interface: str
    seconds: float
    peer: str
    peer_seconds: float


def seconds_per_call(call: Call, repeats: int = 1, clock: Clock = time.process_time) -> float:
    start = clock()
    for _ in range(repeats):
        call()
    return (clock() - start) / repeats


def process_seconds(command: list[str | Path], folder: str | Path = ROOT) -> float:
    """The CPU time of a process's whole life."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def race(*calls: Call, rounds: int = ROUNDS, clock: Clock = time.process_time) -> list[float]:
    """The median time of each call, once it is warm."""
    timed = functools.partial(seconds_per_call, clock=clock)
    for call in calls:
        call()
    repeats = [math.ceil(ROUND_SECONDS / max(timed(call), 1e-6)) for call in calls]
    results = [list(map(timed, calls, repeats)) for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*results, strict=True)]
