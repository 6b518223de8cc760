"""The paper's cINN in FrEIA, on a toy problem."""

import functools
import tempfile
from collections.abc import Callable
from pathlib import Path

import FrEIA.framework
import FrEIA.modules
import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray

import capi
from capi import Array
from exoflow_export import export_flow

DIM = 8
CONDITIONS = 4
BLOCKS = 8
CLAMP = 2.0
BATCH = 512
LEARNING_RATE = 1e-3

Single = NDArray[np.float32]
Inverse = Callable[[Single], Single]
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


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

    def loss(self, theta: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        z, ln_det = self.network(theta, c=[y])
        return (0.5 * z.square().sum(1) - ln_det).mean()

    def step(self, loss: Loss | None = None) -> None:
        rows = torch.randint(len(self.theta), (BATCH,), device=self.theta.device)
        self.adam.zero_grad()
        (loss or self.loss)(self.theta[rows], self.y[rows]).backward()
        self.adam.step()

    def inverses(self, folder: Path) -> dict[str, Inverse]:
        """From z to theta under the first row's condition, by each way to run the network."""
        module = Conditioned(self.network, self.y[0]).eval()
        # One graph for each batch size, with the weights as constants, is the compiler's best.
        torch.compiler.reset()
        compiled = torch.compile(module, dynamic=False, options={"freezing": True})
        session = onnx_session(module, folder / "inverse.onnx")

        def in_torch(module: torch.nn.Module, z: Single) -> Single:
            with torch.inference_mode():
                theta: Single = module(torch.from_numpy(z)).numpy()
            return theta

        return {
            "pytorch": functools.partial(in_torch, module),
            "torch_compile": functools.partial(in_torch, compiled),
            "onnxruntime": lambda z: session.run(None, {"z": z})[0],
        }


class Conditioned(torch.nn.Module):
    def __init__(self, network: torch.nn.Module, condition: torch.Tensor) -> None:
        super().__init__()
        self.network, self.condition = network, condition

    def forward(self, z: torch.Tensor) -> torch.Tensor:
        return self.network(z, c=[self.condition.expand(z.shape[0], CONDITIONS)], rev=True)[0]


def onnx_session(module: torch.nn.Module, path: Path) -> onnxruntime.InferenceSession:
    example, any_batch = (torch.zeros(BATCH, DIM),), {"z": {0: "batch"}}
    torch.onnx.export(
        module, example, path, input_names=["z"], dynamic_shapes=any_batch, verbose=False
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
