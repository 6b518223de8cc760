"""Writes opacity/cross_sections.h5. h5py's default layout has no checksums to stop a fuzzer."""

from pathlib import Path

import h5py
import numpy as np

with h5py.File(Path(__file__).with_name("opacity") / "cross_sections.h5", "w") as file:
    file["p"] = [10.0, 0.1]
    file["p"].attrs["units"] = np.bytes_("bar")
    file["t"] = [300.0, 1500.0]
    file["bin_edges"] = np.linspace(3000, 11000, 9)
    file["xsecarr"] = np.full((2, 2, 9), 1e-22)
    file["xsecarr"].attrs["units"] = np.bytes_("cm^2/molecule")
