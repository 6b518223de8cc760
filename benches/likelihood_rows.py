"""The scalar engine beside MultiNest and nautilus, each told only ln L.

A row has the median of each sampler's own CPU time, without the likelihood's. A table of calls and
errors is printed with the rows. These variables of make, or of the environment, narrow the work:

    SAMPLERS, PROBLEMS, SEEDS  lists with spaces; by default all, and seeds 1 to 3
    MAX_CALLS, MAX_SECONDS     a run that reaches either, the second in CPU time, is capped
    RUNS                       the JSON file of every run's figures; the table covers all it holds
"""

import dataclasses
import importlib
import itertools
import json
import multiprocessing
import os
import statistics
import time
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

import synthetic_models
from capi import Array
from likelihood_samplers import SAMPLERS, TARGET_ESS, Result
from timing import ROOT, Row

MAX_CALLS = int(os.environ.get("MAX_CALLS", 300_000))
MAX_SECONDS = float(os.environ.get("MAX_SECONDS", 120))
RUNS = Path(os.environ.get("RUNS", ROOT / "target/likelihood_runs.json"))
# With the target's ESS, these make a result right.
MAX_LN_Z_ERROR, MAX_KS, MAX_MASS_ERROR = 0.1, 0.07, 0.05


@dataclasses.dataclass
class Score:
    ln_z_error: float
    # The largest gap between a marginal's distribution function and the true one.
    ks: float
    mass_error: float
    ess: float
    is_right: bool


@dataclasses.dataclass
class Run:
    sampler: str
    problem: str
    seed: int
    calls: int = 0
    own_seconds: float = 0.0
    # A capped run has none.
    score: Score | None = None


def score(problem: synthetic_models.Problem, result: Result) -> Score:
    weights = result.weights / result.weights.sum()

    def mass_below(axis: int, limit: float) -> float:
        return float(weights[result.theta[:, axis] < limit].sum())

    ks = max(
        abs(mass_below(axis, quantile) - float(level))
        for level, *quantiles in problem.quantiles
        for axis, quantile in enumerate(quantiles)
    )
    mass_error = 0.0
    if problem.divide:
        axis, limit, mass = problem.divide
        mass_error = mass_below(axis, limit) - mass
    ln_z_error, ess = float(result.ln_z - problem.ln_z), float(1 / (weights**2).sum())
    is_near = (
        abs(ln_z_error) <= MAX_LN_Z_ERROR and ks <= MAX_KS and abs(mass_error) <= MAX_MASS_ERROR
    )
    is_right = is_near and ess >= TARGET_ESS and result.is_trusted
    return Score(ln_z_error, ks, mass_error, ess, is_right)


def measure(run: Run, parent: Connection) -> None:
    """Runs in a process of its own, since nothing else can stop MultiNest at a cap."""
    problem = synthetic_models.load(run.problem)
    # MultiNest always prints.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    start = resumed = time.process_time()

    def ln_likelihood(theta: Array) -> Array:
        nonlocal resumed
        now = time.process_time()
        run.own_seconds += now - resumed
        if run.calls >= MAX_CALLS or now - start >= MAX_SECONDS:
            parent.send(run)
            os._exit(0)
        run.calls += len(theta)
        values = problem.ln_likelihood(theta)
        resumed = time.process_time()
        return values

    result = SAMPLERS[run.sampler].run(problem, ln_likelihood, run.seed)
    run.own_seconds += time.process_time() - resumed
    run.score = score(problem, result)
    parent.send(run)


def measured(run: Run) -> Run:
    importlib.import_module(SAMPLERS[run.sampler].module)
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=measure, args=(run, sender))
    child.start()
    # If the child fails, the pipe then ends and does not hang.
    sender.close()
    finished: Run = receiver.recv()
    child.join()
    return finished


def load_runs() -> dict[tuple[str, str, int], Run]:
    runs = {}
    for record in json.loads(RUNS.read_text()) if RUNS.exists() else []:
        run = Run(**record | {"score": record["score"] and Score(**record["score"])})
        runs[run.sampler, run.problem, run.seed] = run
    return runs


def save(run: Run) -> None:
    runs = load_runs() | {(run.sampler, run.problem, run.seed): run}
    draft = RUNS.with_suffix(".draft")
    draft.write_text(json.dumps([dataclasses.asdict(it) for it in runs.values()], indent=1) + "\n")
    draft.replace(RUNS)


def median_seconds(runs: list[Run]) -> float:
    return statistics.median(run.own_seconds for run in runs)


def table_row(runs: list[Run]) -> str:
    """Medians over the seeds. A capped run counts with what it had spent, and has no errors."""
    scores = [run.score for run in runs if run.score]
    errors = "| |"
    if scores:
        ln_z_error, ks = np.median([[it.ln_z_error, it.ks] for it in scores], axis=0)
        errors = f"{ln_z_error:+.2f} | {ks:.3f} |"
    return (
        f"| {runs[0].problem} | {runs[0].sampler} | "
        f"{statistics.median(run.calls for run in runs):,.0f} | {median_seconds(runs):.1f} s | "
        f"{errors} {sum(it.is_right for it in scores)} of {len(runs)} | {len(runs) - len(scores)} |"
    )


def chosen(variable: str, default: Iterable[str]) -> list[str]:
    return os.environ[variable].split() if variable in os.environ else list(default)


def rows() -> Iterator[Row]:
    for seed, problem, sampler in itertools.product(
        chosen("SEEDS", ("1", "2", "3")),
        chosen("PROBLEMS", synthetic_models.NAMES),
        chosen("SAMPLERS", SAMPLERS),
    ):
        run = measured(Run(sampler, problem, int(seed)))
        save(run)
        print(f"  {run}", flush=True)

    seeds: dict[tuple[str, str], list[Run]] = {}
    for run in load_runs().values():
        seeds.setdefault((run.problem, run.sampler), []).append(run)
    pairs = [it for it in itertools.product(synthetic_models.NAMES, SAMPLERS) if it in seeds]
    print("| Problem | Sampler | Calls | Own time | Error of ln Z | KS | Right | Capped |")
    print("|---" * 8 + "|")
    for pair in pairs:
        print(table_row(seeds[pair]))
    for problem, peer in pairs:
        if peer != "exoflow" and (problem, "exoflow") in seeds:
            ours, theirs = (median_seconds(seeds[problem, name]) for name in ("exoflow", peer))
            yield Row(f"likelihood/{problem}", "c", ours, peer, theirs)
