"""K2-111 b to an ESS of 10,000, beside weighting prior draws of the same model."""

import resource
import statistics
import subprocess
from collections.abc import Iterator

import numpy as np

import capi
from timing import ROOT, ROUNDS, Row, race, seconds_per_call

TARGET_ESS = 10_000
PRIOR_BATCH = 100_000
Y = np.array([5.29, 1.82, 1.82, 2.51])
SIGMA = np.array([0.765, 0.10, 0.43, 0.74])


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


def cold_start_seconds() -> float:
    """The whole life of the demo's process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([ROOT / "target/examples/k2_111b"], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def rows() -> Iterator[Row]:
    model, flow = capi.interior_model(), capi.make("flow_builtin", "interior")
    observation = capi.make("observation_new", Y.ctypes.data_as(capi.Handle), SIGMA)

    def posterior() -> None:
        capi.LIBRARY.exoflow_posterior_free(
            capi.make("flow_posterior", flow, observation, model, None)
        )

    (warm,) = race(posterior)
    cold = statistics.median(cold_start_seconds() for _ in range(ROUNDS))
    plain = seconds_per_call(lambda: weight_prior_draws(model, observation))
    yield Row("posterior/k2_111b", "c", warm, "prior_sampling", plain)
    yield Row("posterior/k2_111b/cold", "c", cold, "prior_sampling", plain)
