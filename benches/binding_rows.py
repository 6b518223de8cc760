"""Calls through each binding, beside the same calls from C.

Each program in hosts/ prints a CPU time for each of its CALLS. `batch` evaluates and samples
interiors, together and one by one, takes the values and the vjp of examples/wasp43b.toml, and uses
K2-111 b's posterior. `retrieve` retrieves that eclipse, and then a straight line by ask and tell,
one point at a time. $PROGRAMS chooses between them.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import ROOT, Row

CALLS = {
    "batch": (
        *("evaluate", "evaluate/one", "sample", "sample/one", "eclipse/evaluate", "eclipse/vjp"),
        *("posterior", "quantiles", "write_csv", "load_flow"),
    ),
    "retrieve": ("eclipse/retrieval", "line/emulated", "line/metropolis"),
}
ROUNDS = 3
HOSTS = ROOT / "benches/hosts"
LIBRARY_FOLDER = ROOT / "target/release"
LINK = [f"-L{LIBRARY_FOLDER}", f"-Wl,-rpath,{LIBRARY_FOLDER}", "-lexoflow"]
INCLUDE = [f"-I{ROOT / 'include'}", f"-I{ROOT / 'bindings/cpp'}"]
FORTRAN_MODULES = [f"{ROOT}/bindings/fortran/{name}.f90" for name in ("exoflow_c", "exoflow")]
COMPILERS = {
    "c": ["cc", *INCLUDE],
    "cpp": ["c++", "-std=c++17", *INCLUDE],
    "fortran": ["gfortran", *FORTRAN_MODULES],
}
JULIA = ["julia", "--startup-file=no", f"--project={ROOT}/bindings/julia"]
EXTENSIONS = {"c": "c", "cpp": "cpp", "fortran": "f90", "julia": "jl"}


def commands(program: str, scratch: Path) -> Iterator[tuple[str, list[str]]]:
    for interface, tool in [*COMPILERS.items(), ("julia", JULIA)]:
        command = [*tool, f"{HOSTS}/{program}.{EXTENSIONS[interface]}"]
        if shutil.which(command[0]) is None:
            print(f"skipped the {interface} rows: {command[0]} is not installed")
        elif interface in COMPILERS:
            subprocess.run([*command, "-O2", "-o", interface, *LINK], cwd=scratch, check=True)
            yield interface, [str(scratch / interface)]
        else:
            yield interface, command


def rows() -> Iterator[Row]:
    environment = os.environ | {"EXOFLOW_LIBRARY": str(LIBRARY_FOLDER / "libexoflow.so")}
    best: dict[tuple[str, str], float] = {}
    for program in os.environ.get("PROGRAMS", " ".join(CALLS)).split():
        with tempfile.TemporaryDirectory() as scratch:
            for interface, command in list(commands(program, Path(scratch))) * ROUNDS:
                output = subprocess.check_output(command, cwd=ROOT, env=environment)
                times = map(float, output.split())
                for call, seconds in zip(CALLS[program], times, strict=True):
                    best[call, interface] = min(seconds, best.get((call, interface), seconds))
    for (call, interface), seconds in sorted(best.items()):
        if interface != "c":
            yield Row(f"binding/{call}", interface, seconds, "c", best[call, "c"])
