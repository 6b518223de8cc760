"""Writes h5py.ktable.h5: the k-table of src/formats/opacity/fixtures.rs, as h5py stores it."""

from pathlib import Path

import h5py
import numpy as np

wavelengths_um = np.array([3.0, 2.5, 2.0, 1.5, 1.0])
pressure, temperature, point, g = np.indices((3, 4, 5, 2))
values_cm2 = (1000 * (pressure + 1) + 100 * temperature + 10 * point + g) * 1e-24

with h5py.File(Path(__file__).with_name("h5py.ktable.h5"), "w") as file:
    file["mol_name"] = "1H2-16O"
    file["p"] = [0.125, 1.0, 8.0]
    file["p"].attrs["units"] = np.bytes_("bar")
    file["t"] = [300, 600, 900, 1500]
    file["bin_centers"] = 1e4 / wavelengths_um
    file["channel_lo_um"] = wavelengths_um - 0.125
    file["channel_hi_um"] = wavelengths_um + 0.125
    file["weights"] = [0.75, 0.25]
    file.create_dataset(
        "kcoeff", data=values_cm2, dtype="f4", chunks=(2, 3, 3, 2), compression="gzip"
    )
    file["kcoeff"].attrs["units"] = "cm^2/molecule"
