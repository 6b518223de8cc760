"""Samplers that see only ln L, each behind the same signature."""

import ctypes
import dataclasses
import functools
import tempfile
from collections.abc import Callable

import numpy as np

import capi
from capi import Array
from synthetic_models import Problem

TARGET_ESS = 1000
ASK_POINTS = 10_000
# The cheapest setting with which nautilus is right on any of the problems.
NAUTILUS_LIVE_POINTS = 200
MULTINEST_LIVE_POINTS = 400
# Rewriting its files every 100 iterations, its default, would count against its own time.
MULTINEST_WRITE_INTERVAL = 1_000_000

LnLikelihood = Callable[[Array], Array]


@dataclasses.dataclass
class Result:
    ln_z: float
    theta: Array
    weights: Array
    # Only exoflow ever doubts its result.
    is_trusted: bool = True


def exoflow(problem: Problem, ln_likelihood: LnLikelihood, seed: int) -> Result:
    config = capi.make("config_new", f"retrieval.seed = {seed}")
    prior = capi.make("prior_uniform", problem.lower.ctypes.data_as(capi.Handle), problem.upper)
    retrieval = capi.make("retrieval_new", prior, None, config)
    dim = len(problem.lower)
    theta, count = np.empty((ASK_POINTS, dim)), ctypes.c_int64()
    ask = capi.prepared("retrieval_ask", retrieval, theta, ctypes.byref(count))
    ask()
    while count.value > 0:
        capi.call("retrieval_tell", retrieval, ln_likelihood(theta[: count.value]))
        ask()

    posterior = capi.make("retrieval_posterior", retrieval)
    ln_z, error, verdict = ctypes.c_double(), ctypes.c_double(), ctypes.c_int32()
    capi.call("posterior_evidence", posterior, ctypes.byref(ln_z), ctypes.byref(error))
    capi.call("posterior_verdict", posterior, ctypes.byref(verdict))
    columns = ctypes.c_int64()
    capi.call("posterior_shape", posterior, ctypes.byref(count), ctypes.byref(columns))
    samples, weights = np.empty((count.value, columns.value)), np.empty(count.value)
    capi.call("posterior_samples", posterior, samples)
    capi.call("posterior_weights", posterior, weights)
    return Result(ln_z.value, samples, weights, is_trusted=verdict.value == 0)


def nautilus(problem: Problem, ln_likelihood: LnLikelihood, seed: int) -> Result:
    from nautilus import Sampler

    sampler = Sampler(
        problem.of_cube,
        ln_likelihood,
        n_dim=len(problem.lower),
        n_live=NAUTILUS_LIVE_POINTS,
        n_networks=1,
        vectorized=True,
        seed=seed,
    )
    sampler.run(n_eff=TARGET_ESS, discard_exploration=True)
    theta, ln_weights, _ = sampler.posterior()
    return Result(sampler.log_z, theta, np.exp(ln_weights))


def multinest(problem: Problem, ln_likelihood: LnLikelihood, seed: int, importance: bool) -> Result:
    import pymultinest

    dim = len(problem.lower)

    def of_cube(cube: "ctypes._Pointer[ctypes.c_double]", _dim: int, _columns: int) -> float:
        return float(ln_likelihood(problem.of_cube(np.array([cube[:dim]])))[0])

    with tempfile.TemporaryDirectory() as folder:
        pymultinest.run(
            of_cube,
            None,
            dim,
            importance_nested_sampling=importance,
            multimodal=not importance,
            n_live_points=MULTINEST_LIVE_POINTS,
            n_iter_before_update=MULTINEST_WRITE_INTERVAL,
            outputfiles_basename=f"{folder}/",
            seed=seed,
        )
        analyzer = pymultinest.Analyzer(dim, f"{folder}/", verbose=False)
        method = "nested importance sampling" if importance else "nested sampling"
        ln_z = analyzer.get_mode_stats()[f"{method} global log-evidence"]
        table = analyzer.get_data()
    return Result(ln_z, problem.of_cube(table[:, 2:]), table[:, 0])


@dataclasses.dataclass
class Sampler:
    # It is imported before the clock starts.
    module: str
    run: Callable[[Problem, LnLikelihood, int], Result]


SAMPLERS = {
    "exoflow": Sampler("capi", exoflow),
    "multinest": Sampler("pymultinest", functools.partial(multinest, importance=False)),
    "multinest_is": Sampler("pymultinest", functools.partial(multinest, importance=True)),
    "nautilus": Sampler("nautilus", nautilus),
}
