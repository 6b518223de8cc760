"""Unmodified PyMultiNest on our libmultinest, and the files as their real readers see them."""

import math
import os
import shutil
import tempfile
import unittest
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anesthetic
import getdist
import numpy as np
import pymultinest
from pymultinest.run import multinest_complete

STDERR = 2
# The calls with which a resumed run checks its likelihood.
CHECKS = 4
RESULTS = {".txt", "post_equal_weights.dat", "stats.dat", "summary.txt"}
OUR_OWN = {"resume.dat", "seed.txt", "verdict.txt"}
# Share, centre and width. The first lies on the seam of the first axis.
PEAKS = [(0.85, (0.0, 0.3), 0.05), (0.15, (0.5, 0.7), 0.03)]
PLAIN = {"importance_nested_sampling": False, "multimodal": False}
MODES = {"importance_nested_sampling": False, "multimodal": True}

Model = Callable[[Any], float]


@dataclass
class Outcome:
    calls: int = 0
    errors: str = ""
    dumps: list[tuple[Any, ...]] = field(default_factory=list)


def run(root: str, model: Model, n_dims: object = 1, **options: object) -> Outcome:
    outcome = Outcome()

    def loglike(cube: object, ndims: int, npar: int) -> float:
        outcome.calls += 1
        return model(cube)

    def dump(*arguments: object) -> None:
        outcome.dumps.append(tuple(np.array(argument) for argument in arguments))

    with tempfile.TemporaryFile("w+") as errors:
        saved = os.dup(STDERR)
        os.dup2(errors.fileno(), STDERR)
        try:
            pymultinest.run(
                loglike, None, n_dims, outputfiles_basename=root, dump_callback=dump, **options
            )
        finally:
            os.dup2(saved, STDERR)
            os.close(saved)
        errors.seek(0)
        outcome.errors = errors.read()
    return outcome


def density(x: float, y: float) -> float:
    return sum(
        share
        * math.exp(-(((x - x0 + 0.5) % 1 - 0.5) ** 2 + (y - y0) ** 2) / (2 * width**2))
        / (2 * math.pi * width**2)
        for share, (x0, y0), width in PEAKS
    )


def two_peaks(cube: Any) -> float:  # noqa: ANN401
    """Its ln Z is 0. It gives degrees, y, and derived values that are hard to print."""
    ln_l = math.log(density(cube[0], cube[1]))
    cube[0], cube[2], cube[3] = 360 * cube[0], 1e-310 * cube[1], -1e300 * cube[1]
    return ln_l


def one_peak(cube: Any) -> float:  # noqa: ANN401
    return float(-0.5 * ((cube[0] - 0.5) / 0.1) ** 2)


def stats_of(root: str) -> dict[str, Any]:
    return dict(pymultinest.Analyzer(0, root, verbose=False).get_stats())


def verdict_of(root: str) -> str:
    return Path(root + "verdict.txt").read_text()


class TwoPeaks(unittest.TestCase):
    """One run, whose copies are resumed."""

    OPTIONS: dict[str, Any] = {"n_dims": 2, "n_params": 4, "wrapped_params": [1, 0]}
    first: Outcome

    @classmethod
    def setUpClass(cls) -> None:
        cls.first = run("peaks/1-", two_peaks, seed=11, **cls.OPTIONS)

    def copy(self) -> str:
        return shutil.copytree("peaks", self.id()) + "/1-"

    def resume(self, root: str, **options: object) -> Outcome:
        return run(root, two_peaks, **(self.OPTIONS | options))

    def assert_near(self, stats: dict[str, Any], key: str, truth: float) -> None:
        self.assertLess(stats[f"{key} error"], 0.15)
        self.assertAlmostEqual(stats[key], truth, delta=4 * stats[f"{key} error"])

    def test_a_trusted_run_is_silent_complete_and_fakes_no_dead_points(self) -> None:
        self.assertEqual(self.first.errors, "")
        self.assertTrue(verdict_of("peaks/1-").startswith("trusted"))
        self.assertEqual(set(os.listdir("peaks")), {"1-" + name for name in RESULTS | OUR_OWN})
        root = self.copy()
        Path(root + "params.json").touch()
        self.assertTrue(multinest_complete(root))

    def test_the_importance_layout(self) -> None:
        stats = stats_of("peaks/1-")
        self.assert_near(stats, "nested importance sampling global log-evidence", 0)
        (mode,) = stats["modes"]
        self.assertAlmostEqual(mode["mean"][1], 0.36, delta=0.02)
        for column, scale in [(2, 1e-310), (3, -1e300)]:
            self.assertAlmostEqual(mode["mean"][column] / scale, mode["mean"][1], places=9)
            self.assertAlmostEqual(mode["sigma"][column] / abs(scale), mode["sigma"][1], places=9)
        first, second = (line.split() for line in Path("peaks/1-summary.txt").open())
        self.assertEqual((len(first), len(second)), (4 * 4 + 4, 4 * 4 + 2))
        self.assertEqual([float(word) for word in first[:4]], mode["mean"])

    def test_the_draws(self) -> None:
        analyzer = pymultinest.Analyzer(4, "peaks/1-", verbose=False)
        data, equal = analyzer.get_data(), analyzer.get_equal_weighted_posterior()
        weights = data[:, 0]
        self.assertAlmostEqual(weights.sum(), 1, places=9)
        ln_l = [math.log(density(degrees / 360, y)) for degrees, y in data[:, 2:4]]
        np.testing.assert_allclose(data[:, 1] / -2, ln_l, atol=1e-9)
        np.testing.assert_array_equal(data[:, 4], 1e-310 * data[:, 3])
        self.assertAlmostEqual(len(equal), math.exp(-weights @ np.log(weights)), delta=1)
        self.assertLessEqual(set(equal[:, -1]), set(data[:, 1] / -2))
        self.assertAlmostEqual(np.mean(equal[:, 1] > 0.55), 0.15, delta=0.04)
        best = analyzer.get_best_fit()["parameters"]
        self.assertEqual(best, stats_of("peaks/1-")["modes"][0]["maximum"])

    def test_the_last_dump_is_what_the_files_hold(self) -> None:
        count, nlive, npar, live, posterior, _, max_ln_l, ln_z, *_ = self.first.dumps[-1]
        data = np.loadtxt("peaks/1-.txt")
        self.assertEqual((posterior.shape, live.shape), ((count, 6), (nlive, npar + 1)))
        kept = posterior[posterior[:, -1] >= 1e-99]
        np.testing.assert_array_equal(kept[:, :4], data[:, 2:])
        np.testing.assert_allclose(kept[:, -1], data[:, 0])
        np.testing.assert_array_equal(live[:, -1], np.sort(posterior[:, -2])[::-1][:nlive])
        self.assertEqual((max_ln_l, ln_z), (live[0, -1], stats_of("peaks/1-")["global evidence"]))

    def test_the_modes_layout_and_then_the_plain_one(self) -> None:
        root = self.copy()
        self.assertEqual(self.resume(root, **MODES).calls, CHECKS)
        modes = stats_of(root)["modes"]
        blocks = Path(root + "post_separate.dat").read_text().split("\n\n")[1:]
        self.assertEqual((len(modes), len(blocks)), (2, 2))
        for mode, block, (share, (_, y), width) in zip(modes, blocks, PEAKS, strict=True):
            self.assert_near(mode, "local log-evidence", math.log(share))
            self.assertAlmostEqual(mode["mean"][1], y, delta=0.3 * width)
            self.assertAlmostEqual(mode["sigma"][1], width, delta=0.25 * width)
            draws = np.loadtxt(block.splitlines())
            self.assertAlmostEqual(draws[:, 0] @ draws[:, 3], mode["mean"][1], places=9)
        self.assertEqual(np.loadtxt(root + "summary.txt").shape, (3, 4 * 4 + 2))

        self.resume(root, **PLAIN)
        self.assert_near(stats_of(root), "global evidence", 0)
        self.assertFalse(os.path.exists(root + "post_separate.dat"))
        self.assertEqual(Path(root + ".txt").read_bytes(), Path("peaks/1-.txt").read_bytes())

    def test_the_limits_on_modes(self) -> None:
        root = self.copy()
        for key, limit in [("max_modes", 1), ("mode_tolerance", -1), ("mode_tolerance", 5)]:
            self.resume(root, **MODES, **{key: limit})
            (mode,) = stats_of(root)["modes"]
            self.assert_near(mode, "local log-evidence", math.log(0.85))

    def test_getdist_and_anesthetic_read_the_weighted_draws(self) -> None:
        root = "./" + self.copy()
        mean = stats_of(root)["modes"][0]["mean"][1]
        np.savetxt(root + ".txt", np.loadtxt(root + ".txt")[:, :4])  # They would square 1e300.
        Path(root + ".paramnames").write_text("angle\ny\n")
        self.assertAlmostEqual(getdist.loadMCSamples(root, no_cache=True).mean("y"), mean)
        self.assertAlmostEqual(anesthetic.read_chains(root)["y"].mean(), mean)

    def test_more_live_points_extend_a_finished_run_with_interim_results(self) -> None:
        root = self.copy()
        Path(root + "params.json").touch()
        completions = []

        def model(cube: object) -> float:
            completions.append(multinest_complete(root))
            return two_peaks(cube)

        outcome = run(root, model, n_live_points=1000, seed=12, **self.OPTIONS)
        self.assertEqual((set(completions[CHECKS:]), multinest_complete(root)), ({False}, True))
        self.assertGreater(len(outcome.dumps), 1, "there was no interim dump")
        self.assertIn("keeps its own, 11", outcome.errors)
        self.assertGreaterEqual(np.sum(np.loadtxt(root + ".txt")[:, 0] ** 2) ** -1, 2000)
        calls = self.first.calls + outcome.calls - CHECKS
        self.assertIn(f"from {calls} calls", verdict_of(root))

    def test_a_changed_problem_is_refused_and_loses_nothing(self) -> None:
        root = self.copy()
        outcome = self.resume(root, n_dims=3, wrapped_params=[1, 0, 0])
        self.assertRegex(outcome.errors, "CHECKPOINT_MISMATCH.*ndims 2.*ndims 3.*resume to false")
        self.assertEqual((outcome.calls, outcome.dumps), (0, []))
        self.assertIn(verdict_of(root), outcome.errors)
        self.assertFalse(any(os.path.exists(root + name) for name in RESULTS))
        self.assertEqual(self.resume(root).calls, CHECKS)
        self.assertEqual(Path(root + ".txt").read_bytes(), Path(root + ".txt.old1").read_bytes())

    def test_a_changed_likelihood_or_prior_is_refused_unless_vouched_for(self) -> None:
        def in_radians(cube: Any) -> float:  # noqa: ANN401
            ln_l = two_peaks(cube)
            cube[0] = math.radians(cube[0])
            return ln_l

        root = self.copy()
        changes: dict[str, Model] = {
            "ln L": lambda it: two_peaks(it) / 2,
            "a parameter": in_radians,
        }
        for what, model in changes.items():
            outcome = run(root, model, **self.OPTIONS)
            self.assertRegex(verdict_of(root), f"^failed.*loglike has changed: {what} was")
            self.assertEqual((outcome.dumps, os.path.exists(root + ".txt")), ([], False))
        os.environ["EXOFLOW_MULTINEST_SAME_MODEL"] = "1"
        self.addCleanup(os.environ.pop, "EXOFLOW_MULTINEST_SAME_MODEL")
        self.assertEqual(run(root, in_radians, **self.OPTIONS).calls, 0)
        self.assertEqual(Path(root + ".txt").read_bytes(), Path("peaks/1-.txt").read_bytes())

    def test_noise_and_rounding_are_no_change_of_likelihood(self) -> None:
        root, noise = self.copy(), np.random.default_rng(1)
        for model in [lambda it: two_peaks(it) + noise.normal(), lambda it: two_peaks(it) + 0.01]:
            self.assertEqual(run(root, model, **self.OPTIONS).errors, "")

    def test_without_resume_the_old_results_go_before_the_first_call(self) -> None:
        root, seen = self.copy(), set[str]()

        def model(cube: object) -> float:
            seen.update([] if seen else os.listdir(self.id()))
            return one_peak(cube)

        run(root, model, resume=False, max_iter=1, seed=1)
        self.assertEqual(seen, {"1-" + name for name in OUR_OWN})
        self.assertEqual(np.loadtxt(root + ".txt").shape[1], 3)


class OwnRuns(unittest.TestCase):
    def setUp(self) -> None:
        self.root = self.id() + "/"

    def test_solve_with_a_long_root_of_odd_characters_and_missing_folders(self) -> None:
        root = "/".join(['é "x" ' + 93 * "d"] * 9) + "/"
        result = pymultinest.solve(
            one_peak, lambda cube: cube, 1, outputfiles_basename=root, seed=1, verbose=False
        )
        truth = math.log(0.1 * math.sqrt(2 * math.pi))
        self.assertAlmostEqual(result["logZ"], truth, delta=4 * result["logZerr"])
        self.assertAlmostEqual(result["samples"].std(), 0.1, delta=0.01)

    def test_a_tiny_likelihood_is_prior_and_a_rejected_point_is_not(self) -> None:
        def plateau(cube: Any) -> float:  # noqa: ANN401
            cube[1] = math.nan
            return [1e-310, -1e300, -math.inf, math.nan][int(4 * cube[0])]

        run(self.root, plateau, n_params=2, log_zero=-1e308, seed=1)
        stats = stats_of(self.root)
        error = stats["global evidence error"]
        self.assertAlmostEqual(stats["global evidence"], math.log(0.5), delta=4 * error)
        self.assertTrue(math.isnan(stats["modes"][0]["mean"][1]))
        self.assertEqual(set(np.loadtxt(self.root + "post_equal_weights.dat")[:, -1]), {1e-310})

    def test_multinests_own_files_are_set_aside(self) -> None:
        os.mkdir(self.root)
        theirs = {name: f" F\n {name}\n" for name in ["resume.dat", "ev.dat", "stats.dat"]}
        for name, text in theirs.items():
            Path(self.root + name).write_text(text)
        self.assertIn("now end in .old1", run(self.root, one_peak, max_iter=1, seed=1).errors)
        kept = {name: Path(f"{self.root}{name}.old1").read_text() for name in theirs}
        self.assertEqual(kept, theirs)
        self.assertFalse(os.path.exists(self.root + "ev.dat"))
        self.assertIn("marginals", stats_of(self.root))

    def test_a_noisy_likelihood_is_not_trusted(self) -> None:
        noise = np.random.default_rng(1)
        outcome = run(self.root, lambda cube: one_peak(cube) + 2 * noise.normal(), seed=1)
        self.assertRegex(outcome.errors, "^exoflow: not converged.*noisy")
        self.assertLess(outcome.calls, 200_000)

    def test_a_bad_likelihood_ends_in_a_named_status_and_can_be_mended(self) -> None:
        for ln_l in [math.nan, math.inf]:
            outcome = run(self.root, lambda _, ln_l=ln_l: ln_l, seed=1)  # type: ignore[misc]
            self.assertIn("failed: EXOFLOW_NUMERICAL_ERROR", outcome.errors)
            self.assertEqual(verdict_of(self.root), outcome.errors.removeprefix("exoflow: "))
            self.assertIn(outcome.calls, range(1, 200_000))
        self.assertLessEqual(set(os.listdir(self.root)), OUR_OWN)
        self.assertNotIn("failed", run(self.root, one_peak, max_iter=1, seed=1).errors)

    def test_lnew_arrives_as_log_zero(self) -> None:
        seen = set()

        def unset(cube: object, ndims: int, npar: int, lnew: float) -> float:
            seen.add(lnew)
            return lnew

        pymultinest.run(unset, None, 1, outputfiles_basename=self.root, log_zero=-1e50, seed=1)
        self.assertEqual(seen, {-1e50})
        self.assertIn("rejected all", verdict_of(self.root))

    def test_max_iter_gives_a_doubtful_verdict(self) -> None:
        outcome = run(
            self.root, one_peak, max_iter=100, n_live_points=1000, evidence_tolerance=0, seed=1
        )
        self.assertLessEqual(outcome.calls, 2000)
        self.assertRegex(outcome.errors, "^exoflow: not converged")
        self.assertTrue(verdict_of(self.root).startswith("not converged"))

    def test_bad_arguments_are_named(self) -> None:
        self.assertIn("nPar is 1", run(self.root, one_peak, 2, n_params=1).errors)
        self.assertIn("ndims is 0", run(self.root, one_peak, 0, write_output=False).errors)
        Path("file").touch()
        self.assertRegex(run("file/inside/", one_peak).errors, "IO_ERROR.*file/inside")
        os.environ["EXOFLOW_MULTINEST"] = "retrieval.sed = 1"
        self.addCleanup(os.environ.pop, "EXOFLOW_MULTINEST")
        self.assertRegex(run(self.root, one_peak).errors, "sed.*EXOFLOW_MULTINEST")

    def test_a_second_run_on_one_root_touches_nothing(self) -> None:
        rivals: list[tuple[Outcome, str]] = []

        def model(cube: object) -> float:
            if not rivals:
                rivals.append((run(self.root, one_peak, resume=False), verdict_of(self.root)))
            return one_peak(cube)

        run(self.root, model, max_iter=1, seed=1)
        ((rival, verdict_then),) = rivals
        self.assertIn("CHECKPOINT_LOCKED", rival.errors)
        self.assertTrue(verdict_then.startswith("unfinished"))
        self.assertEqual(set(os.listdir(self.root)), RESULTS | OUR_OWN)
