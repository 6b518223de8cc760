"""The paper's cINN in FrEIA, on a toy problem."""

import tempfile

import FrEIA.framework
import FrEIA.modules
import numpy as np
import torch

import capi
from capi import Array
from exoflow_export import export_flow

DIM = 8
CONDITIONS = 4
BLOCKS = 8
CLAMP = 2.0
BATCH = 512
LEARNING_RATE = 1e-3


def toy_set(rows: int) -> tuple[Array, Array]:
    """Curved parameters, and conditions that depend on them, both standardised."""
    noise = np.random.default_rng(1).standard_normal((rows, DIM))
    theta = noise + 0.5 * np.roll(noise, 1, axis=1) ** 2
    y = np.tanh(theta[:, :CONDITIONS]) + 0.3 * theta[:, CONDITIONS:]
    return (theta - theta.mean(0)) / theta.std(0), (y - y.mean(0)) / y.std(0)


def imported(model: torch.nn.Module, theta: Array, y: Array) -> capi.Handle:
    with tempfile.NamedTemporaryFile() as file:
        export_flow(model, file.name, theta, y)
        return capi.make("flow_import", file.name, None)


class Peer:
    def __init__(self, width: int, theta: Array, y: Array) -> None:
        def subnet(inputs: int, outputs: int) -> torch.nn.Module:
            linear, relu = torch.nn.Linear, torch.nn.ReLU
            last = linear(width, outputs)
            # Each coupling starts as the identity, as exoflow's do.
            torch.nn.init.zeros_(last.weight)
            torch.nn.init.zeros_(last.bias)
            return torch.nn.Sequential(
                linear(inputs, width), relu(), linear(width, width), relu(), last
            )

        torch.manual_seed(1)
        torch.set_num_threads(1)
        self.width = width
        self.theta, self.y = torch.tensor(theta).float(), torch.tensor(y).float()
        self.network = FrEIA.framework.SequenceINN(DIM)
        for _ in range(BLOCKS):
            self.network.append(
                FrEIA.modules.GLOWCouplingBlock,
                cond=0,
                cond_shape=(CONDITIONS,),
                subnet_constructor=subnet,
                clamp=CLAMP,
            )
            rotation, _ = torch.linalg.qr(torch.randn(DIM, DIM))
            self.network.append(FrEIA.modules.FixedLinearTransform, M=rotation)
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.adam = torch.optim.Adam(weights, LEARNING_RATE, fused=True)

    def step(self) -> None:
        rows = torch.randint(len(self.theta), (BATCH,))
        self.adam.zero_grad()
        z, ln_det = self.network(self.theta[rows], c=[self.y[rows]])
        (0.5 * z.square().sum(1) - ln_det).mean().backward()
        self.adam.step()

    def inverse(self, z: torch.Tensor) -> torch.Tensor:
        """Under the first row's condition."""
        with torch.inference_mode():
            return self.network(z, c=[self.y[0].expand(len(z), CONDITIONS)], rev=True)[0]

    def sample(self, count: int) -> torch.Tensor:
        return self.inverse(torch.randn(count, DIM))
