"""The three cases of Yip et al., two on k-tables and three of odd sizes, with their tables."""

import dataclasses
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from capi import Array
from timing import ROOT

TABLES = ROOT / "target/bench-tables"
RESOLUTION = 15_000
RANGE_UM = (0.3, 50.0)
PRESSURES_BAR = np.logspace(-5, 2, 22)
TEMPERATURES_K = np.concatenate([np.arange(100.0, 2001, 100), np.arange(2200.0, 3401, 200)])

# Gases with no table of their own, and whose they take.
STAND_INS = {"HCN": "C2H2", "H2S": "SO2", "PH3": "NH3"}

BOTTOM_PA, TOP_PA = 1e6, 1e-5
HE_H2 = 0.175
# The points differ in temperature, so that no code finds its rows of the tables in the cache.
TEMPERATURE_SCALES = np.array([1.0, 0.63, 1.31, 0.82, 1.13, 0.54, 1.42, 0.72])


@dataclasses.dataclass
class Case:
    name: str
    kind: str
    # Stellar temperature and radius; planetary mass and radius.
    star: tuple[float, float]
    planet: tuple[float, float]
    layers: int
    # One, or those of nodes that are evenly spaced in log pressure.
    temperatures_k: list[float]
    log10_ratios: dict[str, float]
    # Centres and full widths. With none, the bins are the channels of k-tables.
    bins_um: tuple[Array, Array] | None
    # The log of the mixing ratio, Q0, and the log of the radius in um.
    haze: tuple[float, float, float] | None = None

    def node_pressures_pa(self) -> Array:
        return np.geomspace(BOTTOM_PA, TOP_PA, len(self.temperatures_k))

    def points(self) -> Array:
        """Rows of the temperatures, the radius, the gases and the haze."""
        rest = [self.planet[1], *self.log10_ratios.values(), *(self.haze or ())]
        scaled = np.outer(TEMPERATURE_SCALES, self.temperatures_k)
        return np.array([[*temperatures, *rest] for temperatures in scaled])

    def config(self, opacities: Path, conventions: str) -> str:
        lines = [f"[model]\nkind = '{self.kind}'\nconventions = '{conventions}'"]
        lines.append(f"layers = {self.layers}\nopacities = ['{opacities}']")
        if self.bins_um:
            lines.append(f"wavelengths_um = {self.bins_um[0].tolist()}")
            lines.append(f"full_widths_um = {self.bins_um[1].tolist()}")
        lines.append(f"[model.parameters]\nplanet_mass_mjup = {self.planet[0]}")
        lines.append(f"star_temperature_k = {self.star[0]}\nstar_radius_rsun = {self.star[1]}")
        if len(self.temperatures_k) == 1:
            lines.append("temperature_k = [100, 2500]")
        else:
            for node, pressure_pa in enumerate(self.node_pressures_pa()):
                lines.append(f"temperature_{node}_k = [100, 3000]")
                lines.append(f"pressure_{node}_pa = {pressure_pa}")
        lines.append("planet_radius_rjup = [0.5, 2.5]")
        lines += [f"log10_vmr_{gas} = [-12, -2]" for gas in self.log10_ratios]
        if self.haze:
            lines.append("log10_mie_mixing_ratio = [-40, -4]\nmie_q0 = [1, 99]")
            lines.append("log10_mie_radius_um = [-3, 1]")
        return "\n".join(lines)


def even_bins(first_um: float, last_um: float, count: int) -> tuple[Array, Array]:
    edges_um = np.geomspace(first_um, last_um, count + 1)
    return (edges_um[1:] + edges_um[:-1]) / 2, np.diff(edges_um)


def cases(reference: Path) -> list[Case]:
    def bins_of(file: str) -> tuple[Array, Array]:
        table = np.loadtxt(reference / "data/spectra" / file)
        return table[:, 0], table[:, 3]

    wfc3 = bins_of("hd209458b/wfc3_transit_iraclis.txt")
    ariel = bins_of("synthetic/case2_ariel_noiseless.txt")
    broad = bins_of("synthetic/case3_transit_noisy.txt")
    hd209458, wasp43 = ((6065.0, 1.155), (0.685, 1.359)), ((4400.0, 0.6), (1.78, 0.93))
    five_gases = {"H2O": -5.0, "CH4": -5.0, "CO2": -5.0, "NH3": -8.0, "CO": -8.0}
    two_gases = {"H2O": -4.0, "CH4": -3.0}
    four_gases = {"H2O": -3.7, "CO": -3.5, "CO2": -6.0, "CH4": -7.0}
    ten_gases = five_gases | dict.fromkeys(["C2H2", "SO2", *STAND_INS], -7.0)
    jwst = even_bins(0.83, 5.2, 5000)
    nodes_k = [1806.0, 1610.0, 1420.0, 1366.0, 1340.0]
    return [
        Case("case1", "transit", *hd209458, 70, [1130.0], {"H2O": -4.0}, wfc3, (-18.0, 40.0, 0.0)),
        Case("case2", "transit", *hd209458, 70, [1449.0], five_gases, ariel),
        Case("case3", "transit", *wasp43, 50, nodes_k, two_gases, broad),
        Case("case3_eclipse", "eclipse", *wasp43, 50, nodes_k, two_gases, broad),
        Case("ktable", "transit", *hd209458, 70, [1449.0], four_gases, None),
        Case("ktable_eclipse", "eclipse", *wasp43, 50, nodes_k, four_gases, None),
        Case("bins20", "transit", *hd209458, 37, [900.0], two_gases, even_bins(2.9, 5.2, 20)),
        Case("bins5000", "transit", *hd209458, 101, nodes_k, ten_gases, jwst),
        Case("bins5000_eclipse", "eclipse", *wasp43, 43, nodes_k, ten_gases, jwst),
    ]


def nearest(nodes: Array, wanted: Array) -> NDArray[np.intp]:
    return np.array([np.argmin(np.abs(nodes - value)) for value in wanted])


def write_full_size_table(source: Path, gas: str) -> None:
    """Tiles a coarse table to ExoMolOP's sizes: 365 MB. Its band strengths are real."""
    path = TABLES / f"{gas}.xsec.h5"
    if path.exists():
        return
    TABLES.mkdir(parents=True, exist_ok=True)
    count = round(RESOLUTION * np.log(RANGE_UM[1] / RANGE_UM[0]))
    wavenumbers = np.geomspace(1e4 / RANGE_UM[1], 1e4 / RANGE_UM[0], count)
    draft = path.with_suffix(".draft")
    coarse_path = source / f"{STAND_INS.get(gas, gas)}.xsec.h5"
    with h5py.File(coarse_path) as coarse, h5py.File(draft, "w") as fine:
        points = np.searchsorted(coarse["bin_edges"][:-1], wavenumbers)
        pressures = nearest(np.log(coarse["p"][()]), np.log(PRESSURES_BAR))
        temperatures = nearest(coarse["t"][()], TEMPERATURES_K)
        values = coarse["xsecarr"][()][np.ix_(pressures, temperatures, points)]
        fine.create_dataset("xsecarr", data=values).attrs["units"] = "cm^2/molecule"
        fine.create_dataset("p", data=PRESSURES_BAR).attrs["units"] = "bar"
        fine["t"], fine["bin_edges"], fine["mol_name"] = TEMPERATURES_K, wavenumbers, [gas]
    draft.rename(path)
