"""Process CPU time, in rounds that alternate between exoflow and its peer."""

import dataclasses
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 7
ROUND_SECONDS = 0.2


@dataclasses.dataclass
class Row:
    name: str
    interface: str
    seconds: float
    peer: str
    peer_seconds: float


def seconds_per_call(call: Callable[[], object], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def race(*calls: Callable[[], object]) -> list[float]:
    """The median time of each call, once it is warm."""
    for call in calls:
        call()
    repeats = [math.ceil(ROUND_SECONDS / max(seconds_per_call(call), 1e-6)) for call in calls]
    rounds = [list(map(seconds_per_call, calls, repeats)) for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]
