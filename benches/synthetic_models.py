"""The five synthetic problems of the reference folder, whose README gives their formulas."""

import dataclasses
import json
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from capi import Array

BOLTZMANN, AMU_KG, GRAVITATION = 1.380649e-23, 1.66053907e-27, 6.6743e-11
JUPITER_RADIUS_M, PLANET_MASS_KG, STAR_RADIUS_M = 7.1492e7, 0.73 * 1.898e27, 1.155 * 6.957e8
BACKGROUND_AMU, EXP_EULER = 2.3, 1.781072418
MASSES_AMU = np.array([18, 16, 44, 17, 28])
# For each gas, bands of a centre, a width and a log strength.
BANDS = [
    [
        *[(0.95, 0.03, -27), (1.15, 0.035, -26), (1.4, 0.05, -24.8)],
        *[(1.88, 0.05, -24.6), (2.7, 0.07, -23.8), (6.3, 0.12, -23.7)],
    ],
    [
        *[(1.16, 0.025, -26), (1.68, 0.035, -25.2), (2.32, 0.05, -24.6)],
        *[(3.32, 0.06, -23.4), (7.6, 0.07, -23.6)],
    ],
    [(2.02, 0.02, -25.8), (2.75, 0.025, -24), (4.32, 0.03, -22.2)],
    [(1.51, 0.03, -25.2), (2, 0.035, -24.8), (3, 0.04, -24.6), (6.1, 0.08, -24)],
    [(2.35, 0.025, -25.6), (4.7, 0.045, -23.6)],
]
CHECK_TOLERANCE = 1e-3
NAMES = ("linear12", "clear7", "cloudy6", "bimodal7", "emission16")


@dataclasses.dataclass
class Problem:
    predict: Callable[[Array], Array]
    lower: Array
    upper: Array
    y: Array
    sigma: Array
    ln_z: float
    # A level in the first column, and then each parameter's quantile there.
    quantiles: Array
    # A parameter, a value of it between two modes, and the mass below that.
    divide: tuple[int, float, float] | None

    def of_cube(self, cube: Array) -> Array:
        return self.lower + cube * (self.upper - self.lower)

    def ln_likelihood(self, theta: Array) -> Array:
        terms = ((self.predict(theta) - self.y) / self.sigma) ** 2
        return np.asarray(-0.5 * (terms + np.log(2 * np.pi * self.sigma**2)).sum(axis=1))


def band(x: Array, centre: Array | float, width: Array | float, strength: Array | float) -> Array:
    return np.asarray(10.0**strength * np.exp(-0.5 * (np.log(x / centre) / width) ** 2))


class Models:
    """Each takes points as rows."""

    def __init__(self, x: Array) -> None:
        self.x = x
        self.cross_sections = np.array([1e-31 + sum(band(x, *it) for it in gas) for gas in BANDS])

    def linear12(self, theta: Array) -> Array:
        return theta @ np.exp(-0.5 * ((self.x - np.arange(12)[:, None] / 11) / 0.135) ** 2)

    def clear7(self, theta: Array) -> Array:
        return self.transit(theta, [0, 1, 2, 3, 4], 0.0)

    def cloudy6(self, theta: Array) -> Array:
        log_chi, q0, log_radius_um = theta.T[3:, :, None]
        size = 2 * np.pi * 10**log_radius_um / self.x
        area = np.pi * (1e-6 * 10**log_radius_um) ** 2
        return self.transit(theta, [0], 10**log_chi * area * 5 / (q0 / size**4 + size**0.2))

    def bimodal7(self, theta: Array) -> Array:
        strength, centre, width = theta.T[4:, :, None]
        return self.transit(theta, [0, 2], band(self.x, centre, width, strength))

    def emission16(self, theta: Array) -> Array:
        opacity = 10 ** theta[:, 10:15] @ self.cross_sections + 2e-30
        pressures_pa = np.logspace(2, 6, 9)[:, None, None]
        seen = np.exp(-np.minimum(50, opacity * pressures_pa / (BACKGROUND_AMU * AMU_KG * 47)))
        shares = -np.diff(seen, axis=0, prepend=1, append=0)
        flux = (shares / np.expm1(14387.77 / (self.x * theta.T[:10, :, None]))).sum(axis=0)
        return np.asarray(25_000 * theta[:, 15:] * flux * np.expm1(14387.77 / (self.x * 4400)))

    def transit(self, theta: Array, gases: list[int], extra: Array | float) -> Array:
        energy, radius_m = BOLTZMANN * theta[:, :1], JUPITER_RADIUS_M * theta[:, 1:2]
        ratios = 10 ** theta[:, 2 : 2 + len(gases)]
        mass_amu = BACKGROUND_AMU + ratios @ (MASSES_AMU[gases, None] - BACKGROUND_AMU)
        height_m = energy * radius_m**2 / (mass_amu * AMU_KG * GRAVITATION * PLANET_MASS_KG)
        continuum = 2.5e-31 * (0.35 / self.x) ** 4 + 1e-30 + extra
        opacity = ratios @ self.cross_sections[gases] + continuum
        depth = opacity * 1e6 / energy * np.sqrt(2 * np.pi * radius_m * height_m)
        seen_radius_m = radius_m + height_m * np.log1p(EXP_EULER * depth)
        return np.asarray(1e6 * (seen_radius_m / STAR_RADIUS_M) ** 2)


def load(name: str) -> Problem:
    folder = Path(os.environ["EXOFLOW_REFERENCE_DIR"]) / "reference/inference"
    truth = json.loads((folder / "truth.json").read_text())[name]
    x, y, sigma = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1).T.copy()
    with np.errstate(divide="ignore"):
        predict = getattr(Models(x), name)
    quantiles = np.loadtxt(folder / f"{name}_quantiles.csv", delimiter=",", skiprows=1)
    divide = None
    if "mass_centre_below_2" in truth:
        divide = (truth["names"].index("centre"), 2.0, truth["mass_centre_below_2"])
    lower, upper = np.array(truth["lo"]), np.array(truth["hi"])
    problem = Problem(predict, lower, upper, y, sigma, truth["lnz"], quantiles, divide)
    (ln_l,) = problem.ln_likelihood(np.array([truth["check_point"]]))
    assert abs(ln_l - truth["check_lnl"]) < CHECK_TOLERANCE
    return problem
