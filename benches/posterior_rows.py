"""K2-111 b to an ESS of 10,000, beside exopie, and beside weighting prior draws of our model."""

import statistics
from collections.abc import Iterator

import exopie
import numpy as np

import capi
from timing import ROOT, ROUNDS, Row, process_seconds, race, seconds_per_call

TARGET_ESS = 10_000
PRIOR_BATCH = 100_000
EXOPIE_DRAWS = 300


def weight_prior_draws(model: capi.Handle, observation: capi.Handle) -> None:
    theta, y = np.empty((PRIOR_BATCH, 6)), np.empty((PRIOR_BATCH, 4))
    ln_likelihood = np.empty(PRIOR_BATCH)
    total, squares, seed = 0.0, 0.0, 0
    while total**2 <= TARGET_ESS * squares:
        seed += 1
        capi.call("model_sample_prior", model, seed, theta)
        capi.call("model_evaluate", model, theta, y)
        capi.call("observation_ln_likelihood", observation, y, ln_likelihood)
        total += np.exp(ln_likelihood).sum()
        squares += np.exp(2 * ln_likelihood).sum()


def exopie_seconds() -> float:
    """It solves for each draw by itself, so a few draws give the time of all."""
    np.random.seed(1)
    mass, radius = ([capi.K2_111B[at], capi.K2_111B[4 + at]] for at in (0, 1))
    planet = exopie.planet(mass, radius, N=EXOPIE_DRAWS, planet_type="water")
    # Release 2.1.0 fails unless it is given the array for its results.
    planet.WMF = np.zeros(EXOPIE_DRAWS)
    seconds = seconds_per_call(planet.run)
    solved = len(planet.Mass)
    assert 0 < np.median(planet.WMF[:solved]) < 1
    return seconds * TARGET_ESS / solved


def rows() -> Iterator[Row]:
    model, flow = capi.interior_model(), capi.make("flow_builtin", "interior")
    observation = capi.k2_111b()

    def posterior() -> None:
        capi.free("posterior", capi.make("flow_posterior", flow, observation, model, None))

    (warm,) = race(posterior)
    demo = ROOT / "target/examples/k2_111b"
    cold = statistics.median(process_seconds([demo]) for _ in range(ROUNDS))
    plain = seconds_per_call(lambda: weight_prior_draws(model, observation))
    for peer, peer_seconds in (("prior_sampling", plain), ("exopie", exopie_seconds())):
        yield Row("posterior/k2_111b", "c", warm, peer, peer_seconds)
        yield Row("posterior/k2_111b/cold", "c", cold, peer, peer_seconds)
