"""Writes tests/data/oversized: small files that claim far more than they hold."""

from pathlib import Path

import h5py
import numpy as np

FOLDER = Path(__file__).parents[1] / "data" / "oversized"
EMPTY_ARRAYS = {f"array_{index}": np.zeros((0, 100_000)) for index in range(11)}

with h5py.File(FOLDER / "datasets.h5", "w") as file:
    file.create_dataset("wide", (0, 100_001), "f8")
    file.create_dataset("many_chunks", (100_001, 2), "f8", chunks=(1, 2))
    file.create_dataset("large_chunks", (2**26 + 1,), "f8", chunks=(2**26 + 1,))
    file.create_dataset("unwritten", (2**31, 2), "f8")
    file.create_dataset("long_unit", (0, 100_000), "f8").attrs["units"] = np.bytes_("m" * 257)

np.savez_compressed(FOLDER / "arrays.npz", allow_pickle=False, **EMPTY_ARRAYS)

for name, chunks in [("unwritten", None), ("half_written", (1, 2, 3))]:
    with h5py.File(FOLDER / f"H2O_{name}.h5", "w") as file:
        file["p"], file["t"], file["bin_edges"] = [1e-6, 100.0], [300, 1500], [1900, 2200, 2600]
        file["p"].attrs["units"] = np.bytes_("bar")
        values = file.create_dataset("xsecarr", (2, 2, 3), "f8", chunks=chunks)
        values.attrs["units"] = np.bytes_("cm^2/molecule")
        if chunks:
            values[0] = 1e-22
