"""What the GPU computes, beside what the CPU does."""

import ctypes
import itertools
import shutil
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import nn

import capi
from capi import Array, Handle
from freia_peer import imported
from models import perceptron, sequence
from timing import ROOT

DEVICES = ("cpu", "cuda")
K2_111B = np.array([5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74])
K2_111B_LN_Z = -6.02
# The groups of a flow's columns.
PARAMETERS, CONDITIONS = 0, 4
# More than a chunk on the GPU, and not a whole number of tiles.
MANY_ROWS = 16_203
ROWS = 203
# Of a transformation, relative to one plus the value: in the usual row, and in the worst.
MEDIAN_TOLERANCE, WORST_TOLERANCE = 1e-5, 1e-3
# Of a step, relative to the norm. Rounding can put a ReLU's input on the other side of zero.
STEP_TOLERANCE = 2e-3

EMBEDDED_CONDITIONS = 600
# The parameters, the conditions and [network]: small and large products, in every place.
SHAPES = [
    (8, 4, "blocks = 8, hidden = [512, 512]"),
    (2, 0, "blocks = 1, hidden = [5]"),
    (5, 3, "blocks = 3, hidden = [131, 70, 257]"),
    (7, EMBEDDED_CONDITIONS, "blocks = 2, hidden = [64, 64]"),
    (3, 40, "blocks = 2, hidden = [1024, 8], embedding = []"),
    (144, 8, "blocks = 2, hidden = [256]"),
]


def config(device: str, *changes: str) -> Handle:
    handle = capi.make("config_new", f"device = '{device}'")
    for change in changes:
        capi.call("config_update", handle, change)
    return handle


def toy_set(rows: int, dim: int, conditions: int) -> tuple[Array, Array]:
    stream = np.random.default_rng(dim)
    noise = stream.standard_normal((rows, dim))
    theta = noise + 0.5 * np.roll(noise, 1, axis=1) ** 2
    y = np.tanh(theta @ stream.standard_normal((dim, conditions)))
    return theta, y + 0.3 * stream.standard_normal(y.shape)


def watched(name: str, *arguments: object, last_epoch: int = 0) -> tuple[Handle, Array]:
    """The flow that a training function gives, and each epoch's two losses."""
    losses = []

    def note(_: object, epoch: int, *both: float) -> int:
        losses.append(both)
        return epoch == last_epoch

    return capi.make(name, *arguments, capi.EpochCallback(note), None), np.array(losses)


def train(settings: Handle, theta: Array, y: Array, last_epoch: int = 0) -> tuple[Handle, Array]:
    return watched("flow_train", settings, theta, y, len(theta), last_epoch=last_epoch)


def transform(name: str, flow: Handle, settings: Handle, y: Array, points: Array) -> Array:
    """The other side, with the log-determinant as its last column."""
    other, ln_dets = np.full_like(points, np.nan), np.full(len(points), np.nan)
    capi.call(f"flow_{name}", flow, settings, y, points, other, ln_dets)
    return np.column_stack([other, ln_dets])


def sample(flow: Handle, settings: Handle, rows: int = MANY_ROWS) -> Array:
    theta = np.full((rows, 6), np.nan)
    capi.call("flow_sample", flow, settings, K2_111B, 7, theta)
    return theta


def distance(found: Array, expected: Array) -> float:
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


class Case(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(1)
        np.random.seed(1)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def note(self, text: str) -> None:
        print(f"\n{self.id().split('.')[-1]}: {text}", end="", flush=True)

    def assert_close(self, label: object, cpu: Array, gpu: Array) -> None:
        errors = (np.abs(gpu - cpu) / (1 + np.abs(cpu))).reshape(len(cpu), -1).max(axis=1)
        self.note(f"{label}, median {np.median(errors):.1e}, worst {errors.max():.1e}")
        self.assertLess(np.median(errors), MEDIAN_TOLERANCE)
        self.assertLess(errors.max(), WORST_TOLERANCE)

    def assert_transforms_alike(self, label: object, flow: Handle, x: Array, y: Array) -> None:
        for name, conditions in (("forward", y), ("inverse", y[0])):
            both = [transform(name, flow, config(device), conditions, x) for device in DEVICES]
            self.assert_close((label, name), *both)

    def saved(self, flow: Handle) -> bytes:
        capi.call("flow_save", flow, str(self.folder / "flow"))
        return (self.folder / "flow").read_bytes()

    def checkpoint(self, name: str) -> str:
        return f"training.checkpoint = '{self.folder / name}'"


class Sampling(Case):
    def test_the_built_in_flow(self) -> None:
        flow = capi.make("flow_builtin", "interior")
        draws = [sample(flow, config(device)) for device in DEVICES]
        self.assert_close("draws", *draws)

        theta, densities = draws[0], [np.empty(MANY_ROWS) for _ in DEVICES]
        theta[0, 0] = -1
        for device, density in zip(DEVICES, densities, strict=True):
            capi.call("flow_ln_density", flow, config(device), K2_111B, theta, density)
            self.assertEqual(density[0], -np.inf)
        self.assert_close("ln density", densities[0][1:], densities[1][1:])

    def test_the_smallest_batches(self) -> None:
        flow = capi.make("flow_builtin", "interior")
        for rows in range(6):
            cpu, gpu = (sample(flow, config(device), rows) for device in DEVICES)
            np.testing.assert_allclose(gpu, cpu, rtol=0, atol=WORST_TOLERANCE)

    def test_one_seed_gives_one_answer_on_any_threads(self) -> None:
        flows = [capi.make("flow_builtin", "interior") for _ in range(2)]
        expected = sample(flows[0], config("cuda"), 5 * MANY_ROWS)

        def again(index: int) -> Array:
            return sample(flows[index % 2], config("cuda", f"threads = {index}"), len(expected))

        with ThreadPoolExecutor() as pool:
            for found in pool.map(again, range(1, 7)):
                np.testing.assert_array_equal(found, expected)

    def test_each_imported_block_and_activation(self) -> None:
        def wide(inputs: int, outputs: int) -> nn.Module:
            hidden = [nn.Linear(inputs, 128), nn.GELU(), nn.Linear(128, 136), nn.GELU()]
            return nn.Sequential(*hidden, nn.Linear(136, outputs))

        models = {}
        for activation in (nn.ReLU, lambda: nn.LeakyReLU(0.07), nn.ELU, nn.Tanh, nn.SiLU, nn.GELU):
            models[str(activation())] = sequence("GLOWCouplingBlock", 5, 2, perceptron(activation))
        for clamp in ("ATAN", "TANH", "SIGMOID"):
            models[clamp] = sequence("RNVPCouplingBlock", 5, 2, clamp_activation=clamp)
        models["all in one"] = sequence("AllInOneBlock", 5, 2, permute_soft=True)
        models["wide"] = sequence("AllInOneBlock", 5, 2, wide)
        x, y = np.random.randn(ROWS, 5), np.random.randn(ROWS, 2)
        for label, model in models.items():
            with self.subTest(label):
                self.assert_transforms_alike(label, imported(model, x, y), x, y)

    def test_values_beyond_the_range_of_half_precision(self) -> None:
        theta, y = toy_set(ROWS, 4, 2)
        settings = config("cpu", "network = { blocks = 1, hidden = [128, 128] }")
        flow, _ = train(settings, theta, y)
        both = [transform("inverse", flow, config(it), 1e7 * y, theta)[:, :-1] for it in DEVICES]
        self.assertGreater(np.abs(both[0]).max(), 1e5)
        self.assertLess(distance(*both), WORST_TOLERANCE)
        for device in DEVICES:
            with self.assertRaisesRegex(RuntimeError, "overflows at point 0"):
                transform("inverse", flow, config(device), 1e300 * y, theta)

    def test_autoregressive_layers_are_refused(self) -> None:
        data = ROOT / "tests/data"
        for flow in (
            capi.make("flow_import", str(data / "import/nsf.safetensors"), None),
            capi.make("flow_load", str(data / "variational_v1.safetensors")),
        ):
            dim, conditions = (ctypes.c_int64() for _ in range(2))
            capi.call("flow_count", flow, PARAMETERS, ctypes.byref(dim))
            capi.call("flow_count", flow, CONDITIONS, ctypes.byref(conditions))
            arguments = (np.ones(conditions.value), 1, np.empty(dim.value))
            with self.assertRaisesRegex(RuntimeError, "autoregressive layers"):
                capi.call("flow_sample", flow, config("cuda"), *arguments)


class Training(Case):
    def state(self, name: str) -> tuple[dict[str, Array], dict[str, Array]]:
        """A checkpoint's weights by tensor, and Adam's two averages by subnet."""
        tensors = safetensors.numpy.load_file(self.folder / name)
        weights = safetensors.numpy.load(tensors["weights.latest"].tobytes())
        del weights["checksum"]
        return weights, {key: it.reshape(2, -1) for key, it in tensors.items() if "adam" in key}

    def test_one_step_from_a_checkpoint_of_the_cpu(self) -> None:
        """An epoch is one step here. Adam's mean keeps 0.9 of itself, and gains the gradient."""
        for dim, conditions, network in SHAPES:
            with self.subTest(network):
                theta, y = toy_set(2 * ROWS, dim, conditions)
                recipe = f"network = {{ {network} }}"
                (self.folder / "start").unlink(missing_ok=True)
                train(config("cpu", recipe, self.checkpoint("start")), theta, y, 5)
                losses = []
                for device in DEVICES:
                    shutil.copy(self.folder / "start", self.folder / device)
                    settings = config(device, recipe, self.checkpoint(device))
                    flow, both = train(settings, theta, y, 6)
                    losses.append(both)
                np.testing.assert_allclose(losses[1], losses[0], rtol=1e-4, atol=1e-5)

                (before, averages), cpu, gpu = map(self.state, ("start", *DEVICES))
                moved = [key for key in before if np.any(cpu[0][key] != before[key])]
                steps = [
                    distance(*(it[0][key] - before[key] for it in (gpu, cpu))) for key in moved
                ]
                gradients = [
                    distance(*(it[1][key][0] - 0.9 * old[0] for it in (gpu, cpu)))
                    for key, old in averages.items()
                ]
                squares = [distance(gpu[1][key][1], cpu[1][key][1]) for key in averages]
                self.note(f"{network}: gradient {max(gradients):.1e}, step {max(steps):.1e}")
                self.assertLess(np.max(gradients + squares + steps), STEP_TOLERANCE)
                if conditions < EMBEDDED_CONDITIONS:
                    self.assert_transforms_alike(network, flow, theta, y)

    def test_the_first_steps(self) -> None:
        """Batches of several chunks, a short last one, and several batches of held-out rows."""
        theta, y = toy_set(4001, 5, 3)
        recipe = "training = { epochs = 3, batch_size = 601, validation_fraction = 0.4 }"
        cpu, gpu = (train(config(device, recipe), theta, y)[1] for device in DEVICES)
        self.note(f"losses differ by {np.abs(gpu - cpu).max():.1e}")
        self.assertLess(cpu[-1, 1], cpu[0, 1] - 0.1)
        np.testing.assert_allclose(gpu, cpu, rtol=0, atol=1e-3)

    def test_a_run_repeats_and_resumes_to_the_bit(self) -> None:
        theta, y = toy_set(3000, 8, 4)
        recipe = "training.epochs = 6"
        whole, losses = train(config("cuda", recipe), theta, y)
        settings = config("cuda", recipe, "threads = 3", self.checkpoint("run"))
        train(settings, theta, y, 2)
        shutil.copy(self.folder / "run", self.folder / "copy")
        self.assertEqual(self.saved(train(settings, theta, y)[0]), self.saved(whole))

        on_cpu = train(config("cpu", recipe, self.checkpoint("copy")), theta, y)[1]
        np.testing.assert_allclose(on_cpu, losses[2:], rtol=0, atol=0.02)

    def test_a_whole_training_of_the_interior(self) -> None:
        model, best = capi.interior_model(), []
        recipe = "threads = 4\ntraining = { simulations = 200000, epochs = 15, batch_size = 1024 }"
        for device, seed in itertools.product(DEVICES, (1, 2)):
            settings = config(device, recipe, f"training.seed = {seed}")
            flow, losses = watched("flow_train_on_model", model, settings)
            best.append(losses[:, 1].min())
        self.note(f"best validation losses {np.round(best, 4)} for two seeds on each of {DEVICES}")
        np.testing.assert_allclose(best[2:], best[:2], rtol=0, atol=0.03)

        self.saved(flow)
        loaded = capi.make("flow_load", str(self.folder / "flow"))
        planet = capi.make("observation_new", K2_111B[:4].ctypes.data_as(Handle), K2_111B[4:])
        posterior = capi.make("flow_posterior", loaded, planet, model, None)
        ln_z, error = ctypes.c_double(), ctypes.c_double()
        capi.call("posterior_evidence", posterior, ctypes.byref(ln_z), ctypes.byref(error))
        self.note(f"ln Z {ln_z.value:.4f} +- {error.value:.4f}")
        self.assertAlmostEqual(ln_z.value, K2_111B_LN_Z, delta=0.03)

    def test_a_run_that_does_not_fit_is_an_error_and_leaves_the_card_usable(self) -> None:
        """Its activations would take 275 GB."""
        network = "network = { blocks = 64, hidden = [8192] }"
        with self.assertRaisesRegex(RuntimeError, "the GPU's memory is full"):
            train(config("cuda", network, "training.batch_size = 65536"), *toy_set(140_000, 2, 0))
        self.assertTrue(np.isfinite(train(config("cuda"), *toy_set(ROWS, 2, 0))[1]).all())
