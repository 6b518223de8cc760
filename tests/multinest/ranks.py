"""PyMultiNest under mpi4py: the ranks share the calls, and each can read the results."""

import math

import pymultinest
from mpi4py import MPI

calls = 0


def loglike(theta: list[float]) -> float:
    global calls
    calls += 1
    return -0.5 * ((theta[0] - 0.5) / 0.1) ** 2


result = pymultinest.solve(loglike, lambda cube: cube, 1, outputfiles_basename="ranks/", seed=1)
assert abs(result["logZ"] - math.log(0.1 * math.sqrt(2 * math.pi))) < 0.1
assert (calls > 0) == (MPI.COMM_WORLD.rank > 0)
