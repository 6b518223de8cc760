"""One planet's structure, beside BurnMan."""

from collections.abc import Iterator

import burnman
import numpy as np

import capi
from timing import Row, race

PLANETS = 20_000
CORE_RADIUS_M = 3480e3
EARTH_RADIUS_M = 6371e3
POINTS_PER_LAYER = 20
MANTLE_TOP_K = 1600.0


def burnman_planet() -> None:
    """Two layers of one mineral each. Its radii are given, so it need not search for them."""
    core = burnman.Layer("core", radii=np.linspace(0, CORE_RADIUS_M, POINTS_PER_LAYER))
    core.set_material(burnman.minerals.other.Fe_Dewaele())
    core.set_temperature_mode("adiabatic")
    radii = np.linspace(CORE_RADIUS_M, EARTH_RADIUS_M, POINTS_PER_LAYER)
    mantle = burnman.Layer("mantle", radii=radii)
    mantle.set_material(burnman.minerals.SLB_2011.mg_bridgmanite())
    mantle.set_temperature_mode("adiabatic", temperature_top=MANTLE_TOP_K)
    burnman.Planet("earth", [core, mantle]).make()


def rows() -> Iterator[Row]:
    model = capi.interior_model()
    theta, y = np.empty((PLANETS, 6)), np.empty((PLANETS, 4))
    capi.call("model_sample_prior", model, 1, theta)
    ours, theirs = race(capi.prepared("model_evaluate", model, theta, y), burnman_planet)
    assert np.isfinite(y).all()
    yield Row("interior", "c", ours / PLANETS, "burnman", theirs)
