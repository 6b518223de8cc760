"""Spectra and their derivatives, beside TauREx and ExoJAX.

The tables and bins come from the folder $EXOFLOW_REFERENCE_DIR. $CASES chooses among the cases.
"""

import dataclasses
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np

import capi
import exojax_peer
from atmosphere_cases import TABLES, Case, cases, write_full_size_table
from taurex_peer import Taurex
from timing import ROOT, Row, race

PPM = 1e-6

TAUREX_AGREEMENT = 0.1 * PPM
# It has no continuum, and puts its layers elsewhere.
EXOJAX_AGREEMENT = 1000 * PPM
# Prints the peak memory in kB of a process that builds a model and does nothing else.
MEASURE_MEMORY = """import sys, capi
capi.model_of(sys.argv[1])
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))"""


def our_calls(
    case: Case, opacities: Path, conventions: str
) -> tuple[list[Callable[[], None]], capi.Array]:
    """The value, gradient and Jacobian at each point, and the array that they fill with depths."""
    model = capi.model_of(case.config(opacities, conventions))
    theta = case.points()
    y = np.empty((len(theta), capi.count("model", model, capi.OBSERVABLES)))
    calls = [
        capi.prepared("model_evaluate", model, theta, y),
        capi.prepared("model_vjp", model, theta, np.ones_like(y), y, np.empty_like(theta)),
        capi.prepared("model_jacobian", model, theta, y, np.empty((*y.shape, theta.shape[1]))),
    ]
    return calls, y


def rows_of(case: Case, reference: Path) -> Iterator[Row]:
    data = reference / "data/opacity"
    opacities = TABLES if case.bins_um else data / "ktable_wfc3_spitzer"
    points = case.points()
    (value, gradient, jacobian), y = our_calls(case, opacities, "accurate")
    rivals: dict[tuple[str, str], Callable[[], object]] = {}

    # TauREx 3.4.0 fails on a transit with k-tables.
    if case.bins_um or case.kind == "eclipse":
        taurex = Taurex(case, opacities, data / "cia")
        (same_physics, *_), expected = our_calls(case, opacities, "taurex")
        same_physics()
        if not case.haze:
            np.testing.assert_allclose(taurex.depths(points[0]), expected[0], atol=TAUREX_AGREEMENT)
        rivals["value", "taurex"] = lambda: [taurex.depths(point) for point in points]
    if case.bins_um and case.kind == "transit":
        depths, with_gradient = exojax_peer.compiled(case)
        value()
        np.testing.assert_allclose(np.asarray(depths(points[0])), y[0], atol=EXOJAX_AGREEMENT)
        vector = np.ones(y.shape[1])
        rivals["value", "exojax"] = lambda: [depths(point) for point in points]
        rivals["gradient", "exojax"] = lambda: [with_gradient(point, vector) for point in points]

    seconds = [total / len(points) for total in race(value, gradient, jacobian, *rivals.values())]
    ours = dict(zip(("value", "gradient", "jacobian"), seconds, strict=False))
    theirs = dict(zip(rivals, seconds[len(ours) :], strict=True))
    theirs |= {(call, "own_value"): ours["value"] for call in ("gradient", "jacobian")}
    for (call, peer), peer_seconds in theirs.items():
        yield Row(f"atmosphere/{case.name}/{call}", "c", ours[call], peer, peer_seconds)


def report_memory(wfc3: Case, five_gases: Case) -> None:
    config = dataclasses.replace(five_gases, bins_um=wfc3.bins_um).config(TABLES, "accurate")
    command = [sys.executable, "-c", MEASURE_MEMORY, config]
    peak_mb = int(subprocess.check_output(command, cwd=ROOT / "benches")) / 1000
    tables = [TABLES / f"{gas}.xsec.h5" for gas in five_gases.log10_ratios]
    files_mb = sum(path.stat().st_size for path in tables) / 1e6
    print(f"five gases for WFC3: {peak_mb:.0f} MB at the peak, from {files_mb:.0f} MB of files")


def loading_row(case: Case) -> Row:
    """Beside reading the same tables whole, as TauREx does."""

    def read() -> None:
        for gas in case.log10_ratios:
            with h5py.File(TABLES / f"{gas}.xsec.h5") as file:
                file["xsecarr"][()]

    config = case.config(TABLES, "accurate")
    ours, theirs = race(lambda: capi.free("model", capi.model_of(config)), read)
    return Row(f"atmosphere/{case.name}/load", "c", ours, "h5py", theirs)


def rows() -> Iterator[Row]:
    folder = os.environ.get("EXOFLOW_REFERENCE_DIR")
    if not folder:
        print("skipped the atmosphere rows: EXOFLOW_REFERENCE_DIR is not set")
        return
    reference = Path(folder).resolve()
    every_case = cases(reference)
    for gas in {gas for case in every_case for gas in case.log10_ratios}:
        write_full_size_table(reference / "data/opacity/xsec", gas)
    report_memory(every_case[0], every_case[1])
    yield loading_row(every_case[1])
    chosen = os.environ.get("CASES", "").split()
    for case in every_case:
        if case.name in chosen or not chosen:
            yield from rows_of(case, reference)
