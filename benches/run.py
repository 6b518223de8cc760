"""Times exoflow beside its peers on one core, and writes target/bench.json.

Arguments choose among the GROUPS. The default is all.
"""

import dataclasses
import importlib
import json
import os
import sys

from timing import CORES, ROOT, Row

GROUPS = (
    "interior",
    "atmosphere",
    "flow",
    "posterior",
    "retrieval",
    "likelihood",
    "binding",
    "program",
    "result",
    "scaling",
    "threads",
    "gpu",
)


def main() -> None:
    groups = sys.argv[1:] or GROUPS
    if unknown := set(groups) - set(GROUPS):
        sys.exit(f"unknown groups {sorted(unknown)}; the choices are {GROUPS}")
    # The peers read these when they are imported.
    for variable in (
        "OMP_NUM_THREADS",
        "MKL_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "NUMBA_NUM_THREADS",
    ):
        os.environ[variable] = "1"
    # JAX has no such setting, and sizes its pool by the cores that it may use.
    os.sched_setaffinity(0, CORES[-1:])

    rows: list[Row] = []
    for group in groups:
        for row in importlib.import_module(f"{group}_rows").rows():
            rows.append(row)
            print(
                f"{row.name:36} {row.interface:8} {row.seconds:10.3e} s   {row.peer:14} "
                f"{row.peer_seconds:10.3e} s   {row.peer_seconds / row.seconds:9.2f}x",
                flush=True,
            )
    records = [dataclasses.asdict(row) for row in rows]
    (ROOT / "target/bench.json").write_text(json.dumps(records, indent=2) + "\n")


if __name__ == "__main__":
    main()
