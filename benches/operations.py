"""Each operation on a batch, at any size and thread count."""

import ctypes
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

import capi
from capi import Array, Handle
from timing import ROOT

SCRATCH = ROOT / "target/bench-scratch"
ECLIPSE = (ROOT / "examples/wasp43b.toml").read_text().replace('"data/', f'"{ROOT}/examples/data/')
INTERIOR = "[model]\nkind = 'interior'"
LEVELS = np.array([0.16, 0.5, 0.84])

# It does the work, and gives its result.
Work = Callable[[], Array | bytes]


@dataclasses.dataclass
class Operation:
    name: str
    # From the size and the thread count.
    prepare: Callable[[int, int], Work]
    usual_size: int
    has_threads: bool = True


def config_of(threads: int, toml: str = "") -> Handle:
    return capi.make("config_new", f"threads = {threads}\n{toml}")


def filling(result: Array, name: str, *arguments: object) -> Work:
    """A call whose last argument is its result."""

    def work() -> Array:
        capi.call(name, *arguments, result)
        return result

    return work


def simulated(toml: str, size: int, threads: int) -> tuple[Handle, Array, Array]:
    model = capi.make("model_new", config_of(threads, toml))
    theta = np.empty((size, capi.count("model", model, capi.PARAMETERS)))
    y = np.empty((size, capi.count("model", model, capi.OBSERVABLES)))
    capi.call("model_sample_prior", model, 1, theta)
    capi.call("model_evaluate", model, theta, y)
    return model, theta, y


def evaluate(toml: str, size: int, threads: int) -> Work:
    model, theta, y = simulated(toml, size, threads)
    return filling(y, "model_evaluate", model, theta)


def vjp(size: int, threads: int) -> Work:
    model, theta, y = simulated(ECLIPSE, size, threads)
    return filling(np.empty_like(theta), "model_vjp", model, theta, np.ones_like(y), y)


def jacobian(size: int, threads: int) -> Work:
    model, theta, y = simulated(ECLIPSE, size, threads)
    return filling(np.empty((*y.shape, theta.shape[1])), "model_jacobian", model, theta, y)


def sample(size: int, threads: int) -> Work:
    flow = capi.make("flow_builtin", "interior")
    return filling(np.empty((size, 6)), "flow_sample", flow, config_of(threads), capi.K2_111B, 1)


def ln_density(size: int, threads: int) -> Work:
    flow, theta = capi.make("flow_builtin", "interior"), sample(size, threads)()
    return filling(np.empty(size), "flow_ln_density", flow, config_of(threads), capi.K2_111B, theta)


def ln_z_of(posterior: Handle) -> Array:
    ln_z, error = ctypes.c_double(), ctypes.c_double()
    capi.call("posterior_evidence", posterior, ctypes.byref(ln_z), ctypes.byref(error))
    capi.free("posterior", posterior)
    return np.array([ln_z.value, error.value])


def posterior(size: int, threads: int) -> Work:
    config = config_of(threads, f"retrieval.target_ess = {size}")
    arguments = capi.make("flow_builtin", "interior"), capi.k2_111b(), capi.interior_model(), config
    return lambda: ln_z_of(capi.make("flow_posterior", *arguments))


def retrieval(size: int, threads: int) -> Work:
    config = config_of(threads, f"retrieval.target_ess = {size}\n{ECLIPSE}")
    model, observation = capi.make("model_new", config), capi.make("observation_load", config)
    prior = capi.make("prior_of_model", model)

    def work() -> Array:
        run = capi.make("retrieval_new", prior, observation, config)
        capi.call("retrieval_run", run, model)
        ln_z = ln_z_of(capi.make("retrieval_posterior", run))
        capi.free("retrieval", run)
        return ln_z

    return work


def fresh_path(name: str) -> Path:
    SCRATCH.mkdir(exist_ok=True)
    (SCRATCH / name).unlink(missing_ok=True)
    return SCRATCH / name


def simulate(size: int, threads: int) -> Work:
    model, config = capi.interior_model(), config_of(threads, f"training.simulations = {size}")

    def work() -> bytes:
        path = fresh_path("shard")
        capi.call("model_simulate", model, config, 0, 1, str(path), None, None)
        return tail_of(path)

    return work


def tail_of(path: Path) -> bytes:
    """Enough to tell two results apart, with no header and no memory to speak of."""
    with path.open("rb") as file:
        file.seek(-4096, 2)
        return file.read()


def train(size: int, threads: int) -> Work:
    _, theta, y = simulated(INTERIOR, size, threads)
    config = config_of(threads, "training.epochs = 2")

    def work() -> Array:
        flow = capi.make("flow_train", config, theta, y, size, None, None)
        draws = np.empty((10, theta.shape[1]))
        capi.call("flow_sample", flow, None, y[0], 1, draws)
        capi.free("flow", flow)
        return draws

    return work


def calibrate(size: int, threads: int) -> Work:
    model, theta, y = simulated(INTERIOR, size, threads)
    flow, conditions = capi.make("flow_builtin", "interior"), np.empty((size, len(capi.K2_111B)))
    capi.call("flow_measure", flow, y, 1, conditions)

    def work() -> Array:
        found = capi.make("flow_calibrate", flow, model, config_of(threads), conditions, theta)
        ranks = np.empty_like(theta)
        capi.call("calibration_values", found, "ranks", ranks)
        capi.free("calibration", found)
        return ranks

    return work


def quantiles(size: int, _threads: int) -> Work:
    found = capi.k2_111b_posterior(size)
    values = np.empty_like(LEVELS)

    def work() -> Array:
        capi.call("posterior_quantiles", found, 2, LEVELS, values.ctypes.data_as(Handle))
        return values

    return work


def resample(size: int, _threads: int) -> Work:
    found = capi.k2_111b_posterior(size)
    return filling(capi.samples_of(found)[:, 1:].copy(), "posterior_resample", found, 1)


def write(call: str, suffix: str, size: int, _threads: int) -> Work:
    found = capi.k2_111b_posterior(size)
    config = [None] if call == "write_multinest" else []

    def work() -> bytes:
        capi.call(f"posterior_{call}", found, str(fresh_path("written")), *config)
        return tail_of(SCRATCH / f"written{suffix}")

    return work


def load(size: int, _threads: int) -> Work:
    path = str(fresh_path("posterior"))
    capi.call("posterior_save", capi.k2_111b_posterior(size), path)
    return lambda: ln_z_of(capi.make("posterior_load", path))


def read_spectrum(size: int, _threads: int) -> Work:
    path = fresh_path("spectrum.txt")
    columns = [np.linspace(1, 5, size), np.full(size, 0.0146), np.full(size, 4e-5)]
    np.savetxt(path, np.column_stack(columns), header="wavelength_um depth sigma")
    config = config_of(1, f"[[spectrum]]\nfile = '{path}'\ndepth_unit = 'fraction'")

    def work() -> bytes:
        capi.free("observation", capi.make("observation_load", config))
        return b""

    return work


OPERATIONS = [
    Operation("interior", functools.partial(evaluate, INTERIOR), 20_000),
    Operation("eclipse", functools.partial(evaluate, ECLIPSE), 500),
    Operation("eclipse/vjp", vjp, 300),
    Operation("eclipse/jacobian", jacobian, 300),
    Operation("flow/sample", sample, 20_000),
    Operation("flow/ln_density", ln_density, 20_000),
    Operation("flow/posterior", posterior, 10_000),
    Operation("flow/train", train, 5000),
    Operation("flow/calibrate", calibrate, 50),
    Operation("simulate", simulate, 20_000),
    Operation("retrieval", retrieval, 1000, has_threads=False),
    Operation("quantiles", quantiles, 10_000, has_threads=False),
    Operation("resample", resample, 10_000, has_threads=False),
    Operation("save", functools.partial(write, "save", ""), 10_000, has_threads=False),
    Operation("load", load, 10_000, has_threads=False),
    Operation("write_csv", functools.partial(write, "write_csv", ""), 10_000, has_threads=False),
    Operation(
        "write_multinest",
        functools.partial(write, "write_multinest", ".txt"),
        10_000,
        has_threads=False,
    ),
    Operation("read_spectrum", read_spectrum, 5000, has_threads=False),
]
