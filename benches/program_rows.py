"""Whole lives of the exoflow program, beside the start of a Python that imports NumPy."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import PROGRAM, Row, process_seconds

ROUNDS = 5
EARTH = "m_tot=1 w_core=0.325 w_vol=0 x_s=0 x_sio2=0.423 x_mgo=0.519"
ECLIPSE = " ".join(
    [f"temperature_{node}_k=1500" for node in range(4)]
    + [f"log10_vmr_{gas}=-4" for gas in ("H2O", "CO", "CO2", "CH4")]
)
# In this order, since some read what others wrote.
COMMANDS = {
    "forward/interior": f"forward k2_111b.toml {EARTH}",
    "forward/eclipse": f"forward wasp43b.toml {ECLIPSE}",
    "retrieve/interior": "retrieve k2_111b.toml --force --threads 1",
    "describe": "describe k2_111b_results/posterior.safetensors",
    "export": "export k2_111b_results --output exported --force",
    "import": "import data/glow.pt import.toml --output glow.safetensors --force",
    "plot/ternary": "plot ternary k2_111b_results --force",
    "plot/mass-radius": "plot mass-radius k2_111b_results --force",
}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:

        def seconds_of(*command: str | Path) -> float:
            return statistics.median(process_seconds([*command], folder) for _ in range(ROUNDS))

        for example in ("k2_111b", "wasp43b", "import"):
            process_seconds([PROGRAM, "example", example], folder)
        python = seconds_of(sys.executable, "-c", "import numpy")
        for name, command in COMMANDS.items():
            seconds = seconds_of(PROGRAM, *command.split())
            yield Row(f"program/{name}", "cli", seconds, "import_numpy", python)
