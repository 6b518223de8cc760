"""The default engine through ask and tell, beside nautilus, each to an ESS of 1,000.

A row has each sampler's own CPU time, without the model's. Calls and errors are printed with it.
"""

import ctypes
import math
import time
from collections.abc import Iterator

import numpy as np
from nautilus import Sampler

import capi
import synthetic_models
from timing import Row

TARGET_ESS = 1000
ASK_POINTS = 10_000  # room for any batch
WORKERS = (10, 100, 1000)
# The cheapest setting with which nautilus is right on any of them.
LIVE_POINTS = 200
# Its run on emission16 is cut short, which flatters it.
MAX_PEER_CALLS = 60_000


def retrieve(problem: synthetic_models.Problem, least_batch: int) -> tuple[list[int], float]:
    """The sizes of the batches, and ln Z."""
    config = capi.make("config_new", f"retrieval.least_batch = {least_batch}")
    prior = capi.make("prior_uniform", problem.lower.ctypes.data_as(capi.Handle), problem.upper)
    observation = capi.make("observation_new", problem.y.ctypes.data_as(capi.Handle), problem.sigma)
    retrieval = capi.make("retrieval_new", prior, observation, config)
    theta, count = np.empty((ASK_POINTS, len(problem.lower))), ctypes.c_int64()
    batches = []
    ask = capi.prepared("retrieval_ask", retrieval, theta, ctypes.byref(count))
    ask()
    while count.value > 0:
        batches.append(count.value)
        capi.call("retrieval_tell", retrieval, problem.predict(theta[: count.value]))
        ask()
    ln_z, error = ctypes.c_double(), ctypes.c_double()
    posterior = capi.make("retrieval_posterior", retrieval)
    capi.call("posterior_evidence", posterior, ctypes.byref(ln_z), ctypes.byref(error))
    return batches, ln_z.value


def ours(problem: synthetic_models.Problem) -> tuple[int, float]:
    """The calls, and ln Z."""
    batches, ln_z = retrieve(problem, 0)
    return sum(batches), ln_z


def print_speed_ups(name: str) -> None:
    """For a model of constant cost, a batch takes as long as its busiest worker."""
    problem = synthetic_models.load(name)
    serial_calls, _ = ours(problem)
    for workers in WORKERS:
        batches, _ = retrieve(problem, workers)
        turns = sum(math.ceil(batch / workers) for batch in batches)
        print(
            f"  {name} on {workers} workers: {sum(batches)} calls in {len(batches)} batches, "
            f"{turns} turns, speed-up {serial_calls / turns:.0f}"
        )


def nautilus(problem: synthetic_models.Problem) -> tuple[int, float]:
    sampler = Sampler(
        problem.of_cube,
        problem.ln_likelihood,
        n_dim=len(problem.lower),
        n_live=LIVE_POINTS,
        n_networks=1,
        vectorized=True,
        seed=1,
    )
    sampler.run(n_eff=TARGET_ESS, n_like_max=MAX_PEER_CALLS, discard_exploration=True)
    return sampler.n_like, sampler.log_z


class Stopwatch:
    """Adds up the time that a model takes."""

    def __init__(self, problem: synthetic_models.Problem) -> None:
        self.predict, self.seconds = problem.predict, 0.0

    def __call__(self, theta: capi.Array) -> capi.Array:
        start = time.process_time()
        y = np.ascontiguousarray(self.predict(theta))
        self.seconds += time.process_time() - start
        return y


def rows() -> Iterator[Row]:
    for name in ("clear7", "emission16"):
        print_speed_ups(name)
    for name in synthetic_models.NAMES:
        own_seconds = []
        for sampler in (ours, nautilus):
            problem = synthetic_models.load(name)
            problem.predict = stopwatch = Stopwatch(problem)
            start = time.process_time()
            calls, ln_z = sampler(problem)
            own_seconds.append(time.process_time() - start - stopwatch.seconds)
            print(f"  {sampler.__name__}: {calls} calls, ln Z off by {ln_z - problem.ln_z:+.2f}")
        yield Row(f"retrieval/{name}", "c", own_seconds[0], "nautilus", own_seconds[1])
