"""Each operation on two threads, beside one, by the wall clock. The bits must be the same."""

import os
import time
from collections.abc import Iterator

from operations import OPERATIONS
from timing import CORES, Row, race

# Of the usual size.
FACTOR = 3


def rows() -> Iterator[Row]:
    if len(CORES) < 2:
        print("skipped the threads rows: there is one core")
        return
    held = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES)
    for operation in OPERATIONS:
        if operation.has_threads:
            one, two = (operation.prepare(FACTOR * operation.usual_size, count) for count in (1, 2))
            assert bytes(one()) == bytes(two()), operation.name
            ours, theirs = race(two, one, clock=time.perf_counter)
            yield Row(f"threads/{operation.name}", "c", ours, "one_thread", theirs)
    os.sched_setaffinity(0, held)
