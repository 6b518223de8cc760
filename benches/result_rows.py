"""Summarising, storing and drawing a posterior, beside the usual Python for each job."""

import functools
import os
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import corner
import matplotlib.pyplot as pyplot
import numpy as np
import pandas
import safetensors.numpy

import capi
from capi import Array
from timing import PROGRAM, Call, Row, process_seconds, race

SIZES = (1000, 100_000)
LEVELS = np.array([0.16, 0.5, 0.84])
COLUMN = 2
DIM = 6
DPI = 200
ROUNDS = 3
AGREEMENT = 0.01


def durably(write: Call, path: Path) -> None:
    """exoflow waits for the disk, so its peer must."""
    write()
    with path.open("rb") as file:
        os.fsync(file.fileno())


def draw_corner(table: Array, path: Path) -> None:
    figure = corner.corner(table[:, 1 : 1 + DIM], weights=table[:, 0], plot_datapoints=False)
    figure.savefig(path, dpi=DPI)
    pyplot.close(figure)


def rows_of(ess: int, folder: Path) -> Iterator[Row]:
    posterior = capi.k2_111b_posterior(ess)
    table = capi.samples_of(posterior)
    ours, theirs, text = folder / "ours", folder / "theirs", folder / "table.csv"

    found = np.empty_like(LEVELS)
    pointer = found.ctypes.data_as(capi.Handle)
    quantiles = capi.prepared("posterior_quantiles", posterior, COLUMN, LEVELS, pointer)
    numpy_quantiles = functools.partial(
        np.quantile, table[:, 1 + COLUMN], LEVELS, weights=table[:, 0], method="inverted_cdf"
    )
    quantiles()
    np.testing.assert_allclose(found, numpy_quantiles(), atol=AGREEMENT)

    save_peer = functools.partial(safetensors.numpy.save_file, {"table": table}, theirs)
    csv_peer = functools.partial(pandas.DataFrame(table).to_csv, text, index=False)
    jobs: dict[tuple[str, str], tuple[Call, Call]] = {
        ("quantiles", "numpy"): (quantiles, numpy_quantiles),
        ("save", "safetensors"): (
            capi.prepared("posterior_save", posterior, str(ours)),
            lambda: durably(save_peer, theirs),
        ),
        ("load", "safetensors"): (
            lambda: capi.free("posterior", capi.make("posterior_load", str(ours))),
            lambda: safetensors.numpy.load_file(theirs),
        ),
        ("csv", "pandas"): (
            capi.prepared("posterior_write_csv", posterior, str(text)),
            lambda: durably(csv_peer, text),
        ),
    }
    for (job, peer), calls in jobs.items():
        seconds, peer_seconds = race(*calls, rounds=ROUNDS)
        yield Row(f"result/{job}/ess{ess}", "c", seconds, peer, peer_seconds)

    picture = folder / "corner.png"
    command: list[str | Path] = [PROGRAM, "plot", "corner", ours, "--force", "-o", picture]
    seconds = statistics.median(process_seconds(command) for _ in range(ROUNDS))
    (peer_seconds,) = race(lambda: draw_corner(table, picture), rounds=ROUNDS)
    yield Row(f"result/corner/ess{ess}", "cli", seconds, "corner", peer_seconds)


def rows() -> Iterator[Row]:
    for ess in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            yield from rows_of(ess, Path(folder))
