"""A transit in ExoJAX, compiled and in single precision, on the points that the bins need.

It leaves out CIA, Rayleigh scattering and haze, which only favours it.
"""

import contextlib
import io
from collections.abc import Callable

import h5py
import jax
import jax.numpy as jnp
import numpy as np
from exojax.rt import ArtTransPure

from atmosphere_cases import BOTTOM_PA, PRESSURES_BAR, TABLES, TEMPERATURES_K, TOP_PA, Case
from capi import Array

MEAN_MASS_AMU = 2.31
JUPITER_RADIUS_CM = 7.1492e9
JUPITER_GRAVITY_CM_S2 = 2478.65
SUN_RADIUS_CM = 6.957e10
PA_PER_BAR = 1e5


def bracket(nodes: Array, values: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The node below each value, and the weight of the next."""
    position = jnp.interp(values, nodes, jnp.arange(len(nodes), dtype=jnp.float32))
    below = jnp.minimum(position.astype(int), len(nodes) - 2)
    return below, (position - below)[:, None]


def compiled(case: Case) -> tuple[Callable[[Array], object], Callable[[Array, Array], object]]:
    """The depths at a point, and the depths with the gradient of their product with a vector."""
    assert case.bins_um
    centres_um, widths_um = case.bins_um
    tables = []
    for gas in case.log10_ratios:
        with h5py.File(TABLES / f"{gas}.xsec.h5") as file:
            offsets_um = np.abs(1e4 / file["bin_edges"][()] - centres_um[:, None])
            inside = offsets_um <= widths_um[:, None] / 2
            needed = inside.any(axis=0)
            tables.append(jnp.asarray(file["xsecarr"][()][:, :, needed], dtype=jnp.float32))
    bins, points = np.nonzero(inside[:, needed])
    counts = inside.sum(axis=1)

    with contextlib.redirect_stdout(io.StringIO()):
        bars = TOP_PA / PA_PER_BAR, BOTTOM_PA / PA_PER_BAR
        art = ArtTransPure(*bars, case.layers, "trapezoid", warn_no_nu_grid=False)
    pressure, pressure_weight = bracket(np.log(PRESSURES_BAR), jnp.log(art.pressure))
    nodes = len(case.temperatures_k)
    ln_nodes_bar = np.log(case.node_pressures_pa() / PA_PER_BAR)[::-1]

    def depths(point: jax.Array, tables: list[jax.Array]) -> jax.Array:
        temperatures_k = jnp.interp(np.log(art.pressure), ln_nodes_bar, point[:nodes][::-1])
        radius_cm = point[nodes] * JUPITER_RADIUS_CM
        gravity = JUPITER_GRAVITY_CM_S2 * case.planet[0] / point[nodes] ** 2
        masses = MEAN_MASS_AMU * jnp.ones(case.layers)
        temperature, weight = bracket(TEMPERATURES_K, temperatures_k)
        mixture = jnp.zeros(())
        for index, table in enumerate(tables):
            low, high = (
                table[node, temperature] * (1 - weight) + table[node, temperature + 1] * weight
                for node in (pressure, pressure + 1)
            )
            mixture += 10 ** point[nodes + 1 + index] * (low + (high - low) * pressure_weight)
        gravities = art.gravity_profile(temperatures_k, masses, radius_cm, gravity)
        dtau = art.opacity_profile_xs(mixture, jnp.ones(case.layers), MEAN_MASS_AMU, gravities)
        native = art.run(dtau, temperatures_k, masses, radius_cm, gravity)
        binned = jax.ops.segment_sum(native[points], bins, len(counts), indices_are_sorted=True)
        return binned / counts * (radius_cm / (case.star[1] * SUN_RADIUS_CM)) ** 2

    def with_gradient(point: jax.Array, vector: jax.Array, tables: list[jax.Array]) -> object:
        values, pull_back = jax.vjp(lambda point: depths(point, tables), point)
        return values, pull_back(vector)

    value, gradient = jax.jit(depths), jax.jit(with_gradient)
    return (
        lambda point: jax.block_until_ready(value(point, tables)),
        lambda point, vector: jax.block_until_ready(gradient(point, vector, tables)),
    )
