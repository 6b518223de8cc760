"""One step of the variational retrieval, beside the paper's flow in PyTorch."""

import ctypes
from collections.abc import Iterator

import numpy as np
import torch

import capi
from timing import Row, race

DIM = 7
LAYERS = 10
WIDTH = 64
SAMPLES = 5
CLAMP = 2.0
LEARNING_RATE = 4e-4
# More than the race can take, so that every step is one of training.
STEPS = 1_000_000
GRADIENTS = 1


class MaskedLinear:
    def __init__(self, inputs: torch.Tensor, outputs: torch.Tensor) -> None:
        """Each argument holds how many variables each of its units may depend on."""
        linear = torch.nn.Linear(len(inputs), len(outputs))
        self.weight, self.bias = linear.weight, linear.bias
        self.mask = (outputs[:, None] >= inputs[None, :]).float()

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(x, self.weight * self.mask, self.bias)


class Peer:
    """Affine layers and the plain gradient, which are less work than exoflow's."""

    def __init__(self) -> None:
        torch.manual_seed(1)
        torch.set_num_threads(1)
        hidden = 1 + torch.arange(WIDTH) % (DIM - 1)
        self.subnets: list[tuple[MaskedLinear, MaskedLinear, MaskedLinear]] = []
        for layer in range(LAYERS):
            ranks = torch.arange(DIM).flip(0) if layer % 2 else torch.arange(DIM)
            last = MaskedLinear(hidden, ranks.repeat(2))
            torch.nn.init.zeros_(last.weight)
            torch.nn.init.zeros_(last.bias)
            self.subnets.append(
                (MaskedLinear(ranks + 1, hidden), MaskedLinear(hidden, hidden), last)
            )
        linears = [linear for subnet in self.subnets for linear in subnet]
        weights = [tensor for linear in linears for tensor in (linear.weight, linear.bias)]
        self.adam = torch.optim.Adam(weights, LEARNING_RATE, fused=True)

    def step(self) -> None:
        x, ln_det = torch.randn(SAMPLES, DIM), torch.zeros(())
        for first, second, last in self.subnets:
            u, shift = last(second(first(x).relu()).relu()).chunk(2, dim=1)
            ln_scale = CLAMP * torch.atan(u)
            x, ln_det = x * ln_scale.exp() + shift, ln_det + ln_scale.sum()
        self.adam.zero_grad()
        ((0.5 * x.square().sum() - ln_det) / SAMPLES).backward()
        self.adam.step()


class Ours:
    """A whole ask and tell for the model y = theta, measured as 0 +- 1."""

    def __init__(self) -> None:
        config = capi.make(
            "config_new",
            f"""[retrieval]
            method = "variational"
            scouts = 1
            max_model_calls = {10 * SAMPLES * STEPS}
            [retrieval.variational]
            layers = {LAYERS}
            hidden = [{WIDTH}, {WIDTH}]
            samples = {SAMPLES}
            learning_rate = {LEARNING_RATE}
            annealing_steps = {STEPS - 1}
            max_steps = {STEPS}""",
        )
        zeros, ones = (ctypes.c_double * DIM)(), np.ones(DIM)
        prior = capi.make("prior_gaussian", zeros, ones)
        observation = capi.make("observation_new", zeros, ones)
        self.retrieval = capi.make("retrieval_new", prior, observation, config)
        capi.call("retrieval_offer_gradients", self.retrieval)

        self.count = ctypes.c_int64()
        self.skip_the_scouts()
        self.theta, self.gradients = np.empty((SAMPLES, DIM)), np.empty((SAMPLES, DIM))
        self.ask = capi.prepared(
            "retrieval_ask", self.retrieval, self.theta, ctypes.byref(self.count)
        )
        self.tell = capi.prepared(
            "retrieval_tell_points", self.retrieval, None, 0, self.theta, None, 0, self.gradients
        )

    def skip_the_scouts(self) -> None:
        kind, count, theta = ctypes.c_int32(), ctypes.byref(self.count), np.empty(DIM)
        while True:
            capi.call("retrieval_batch", self.retrieval, ctypes.byref(kind), count)
            if kind.value == GRADIENTS:
                return
            capi.call("retrieval_ask", self.retrieval, theta, count)
            capi.call("retrieval_tell", self.retrieval, theta)

    def step(self) -> None:
        self.ask()
        assert self.count.value == SAMPLES
        np.negative(self.theta, out=self.gradients)
        self.tell()


def rows() -> Iterator[Row]:
    ours, theirs = race(Ours().step, Peer().step)
    yield Row("flow/iaf_step", "c", ours, "pytorch", theirs)
