"""export_flow and the import, against live models of FrEIA and zuko."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
import torch
import zuko
from torch import nn

import capi
from exoflow_export import Column, export_flow
from models import WIDTH, graph, perceptron, sequence, shaken

# More than one chunk, and not a whole number of vectors.
ROWS = 300
TOLERANCE = 5e-5


class OwnSubnet(nn.Module):
    """Its activation is a call, which no list of its layers shows."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.fc9, self.fc10 = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.fc10(torch.tanh(self.fc9(x)))


def run(model: nn.Module, x: torch.Tensor, c: torch.Tensor, rev: bool) -> list[capi.Array]:
    """The other side and the log-determinant, in double precision."""
    if isinstance(model, zuko.flows.Flow):
        transform = model.transform(c if c.shape[1] else None)
        y = transform.inv(x) if rev else transform(x)
        ln_det = -transform.call_and_ladj(y)[1] if rev else transform.call_and_ladj(x)[1]
    else:
        widths = [node.dims[0] for node in getattr(model, "condition_nodes", [])]
        y, ln_det = model(x, c=c.split(widths, 1) if widths else [c], rev=rev)
    return [y.numpy(force=True), ln_det.numpy(force=True)]


class Export(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(1)
        np.random.seed(1)
        self.path = str(Path(self.enterContext(tempfile.TemporaryDirectory())) / "flow")

    def imported(self, config: str = "") -> capi.Handle:
        return capi.make("flow_import", self.path, capi.make("config_new", config))

    def assert_matches(
        self, model: nn.Module, dim: int, conditions: int, embedding: nn.Module | None = None
    ) -> None:
        x, c = torch.randn(ROWS, dim).double(), torch.randn(ROWS, conditions).double()
        export_flow(model, self.path, x, c if conditions else None, embedding=embedding)
        self.assertTrue(all(module.training for module in model.modules()))
        capi.call("flow_save", self.imported(), self.path)
        flow = capi.make("flow_load", self.path)

        context = embedding.double().eval()(c) if embedding else c
        for name in ("flow_forward", "flow_inverse"):
            found = [np.empty((ROWS, dim)), np.empty(ROWS)]
            capi.call(name, flow, None, c.numpy(), x.numpy(), *found)
            expected = run(model.double().eval(), x, context, name == "flow_inverse")
            for ours, theirs in zip(found, expected, strict=True):
                np.testing.assert_allclose(ours, theirs, TOLERANCE, TOLERANCE)

    def test_each_activation(self) -> None:
        for activation in (nn.ReLU, lambda: nn.LeakyReLU(0.07), nn.ELU, nn.Tanh, nn.SiLU, nn.GELU):
            with self.subTest(activation()):
                model = sequence("GLOWCouplingBlock", 5, 2, perceptron(activation), clamp=1.23)
                self.assert_matches(model, 5, 2)

    def test_each_clamp(self) -> None:
        for block in ("GLOWCouplingBlock", "RNVPCouplingBlock"):
            for clamp in ("ATAN", "TANH", "SIGMOID"):
                with self.subTest((block, clamp)):
                    self.assert_matches(sequence(block, 3, 0, clamp_activation=clamp), 3, 0)

    def test_each_option_of_all_in_one(self) -> None:
        for kind in ("SOFTPLUS", "EXP", "SIGMOID"):
            for soft, reverse in np.ndindex(2, 2):
                with self.subTest((kind, soft, reverse)):
                    model = sequence(
                        "AllInOneBlock",
                        5,
                        2,
                        global_affine_type=kind,
                        permute_soft=soft,
                        reverse_permutation=reverse,
                    )
                    self.assert_matches(model, 5, 2)

    def test_a_graph_with_two_conditions(self) -> None:
        self.assert_matches(graph(4, [2, 1]), 4, 3)

    def test_zuko(self) -> None:
        for kind, conditions, options in [
            (zuko.flows.MAF, 0, {}),
            (zuko.flows.MAF, 3, {"randperm": True, "activation": nn.ELU}),
            (zuko.flows.MAF, 3, {"passes": 2}),
            (zuko.flows.NSF, 0, {"bins": 2, "slope": 0.03}),
            (zuko.flows.NSF, 3, {"bins": 11, "passes": 3, "activation": nn.GELU}),
        ]:
            with self.subTest((kind, options)):
                self.assert_matches(shaken(kind(6, conditions, **options), 0.05), 6, conditions)

    def test_an_embedding(self) -> None:
        for model in (sequence("AllInOneBlock", 4, 3), zuko.flows.NSF(4, 3)):
            self.assert_matches(model, 4, 40, perceptron(nn.Tanh)(40, 3))

    def test_an_embedding_of_one_layer(self) -> None:
        self.assert_matches(zuko.flows.MAF(4, 3), 4, 9, nn.Sequential(nn.Linear(9, 3)))

    def test_the_density_is_in_the_units_of_the_user(self) -> None:
        model, x, c = zuko.flows.MAF(2, 1).double(), torch.randn(ROWS, 2), torch.randn(ROWS, 1)
        x, c = x.double(), c.double()
        theta = np.stack([10 ** (2 + 0.5 * x[:, 0]), 3 * x[:, 1] - 1], axis=1)
        y = c.exp().numpy()
        parameters = [Column("mass", "kg", "log10", 2, 0.5), Column("tilt", mean=-1, sd=3)]
        observables = [Column("flux", log="ln")]
        export_flow(model, self.path, theta, y, parameters=parameters, observables=observables)

        found = np.empty(ROWS)
        capi.call("flow_ln_density", self.imported(), None, y, theta, found)
        ln_volume = np.log(theta[:, 0] * np.log(10) * 0.5 * 3)
        expected = model(c).log_prob(x).numpy(force=True) - ln_volume
        np.testing.assert_allclose(found, expected, TOLERANCE, TOLERANCE)

    def test_the_check_rows_catch_what_the_export_cannot_see(self) -> None:
        def ends_in_tanh(inputs: int, outputs: int) -> nn.Module:
            return perceptron(nn.Tanh)(inputs, outputs).append(nn.Tanh())

        model = sequence("GLOWCouplingBlock", 3, 0, ends_in_tanh)
        export_flow(model, self.path, torch.randn(ROWS, 3))
        self.assertRaisesRegex(RuntimeError, "does not reproduce", self.imported)

    def test_the_check_rows_identify_an_activation_that_is_a_call(self) -> None:
        self.assert_matches(sequence("GLOWCouplingBlock", 3, 1, OwnSubnet), 3, 1)

    def test_the_export_refuses_by_name(self) -> None:
        for name, model in {
            "GINCouplingBlock": sequence("GINCouplingBlock", 4, 0),
            "gin_block": sequence("AllInOneBlock", 4, 0, gin_block=True),
            "householder": sequence("AllInOneBlock", 4, 0, learned_householder_permutation=1),
            "Softplus": sequence("GLOWCouplingBlock", 4, 0, perceptron(nn.Softplus)),
            "clamp": sequence("GLOWCouplingBlock", 4, 0, clamp_activation=torch.sin),
            "CircularRQS": zuko.flows.NCSF(4),
            "GeneralCouplingTransform": zuko.flows.NICE(4),
            "Linear": nn.Linear(4, 4),
        }.items():
            with self.subTest(name), self.assertRaisesRegex(ValueError, name):
                export_flow(model, self.path, torch.randn(ROWS, 4))

    def test_the_import_of_a_state_dict_refuses_by_name(self) -> None:
        batch_norm = perceptron(lambda: nn.BatchNorm1d(WIDTH))
        householder = sequence("AllInOneBlock", 4, 0, learned_householder_permutation=1)
        for name, model in {
            '"F.0.bias"': sequence("NICECouplingBlock", 4, 0),
            "Householder": householder,
            "normalisation layers": sequence("GLOWCouplingBlock", 4, 0, batch_norm),
            "check_rows = ": sequence("GLOWCouplingBlock", 4, 0, OwnSubnet),
            "F16": zuko.flows.MAF(4).half(),
            "standard normal": zuko.flows.NCSF(4),
            "residual": zuko.flows.MAF(4, residual=True),
            "two or more features": zuko.flows.MAF(1, 2),
            "only their flows": nn.Linear(4, 4),
        }.items():
            with self.subTest(name), self.assertRaisesRegex(RuntimeError, name):
                torch.save(model.state_dict(), self.path)
                self.imported()
        torch.save(zuko.flows.MAF(4), self.path)
        self.assertRaisesRegex(RuntimeError, "not the model itself", self.imported)
