"""Training and sampling a cINN on a GPU, beside FrEIA on the same one. The times are wall times."""

import functools
import math
import os
import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch

import capi
from capi import Array
from freia_peer import BATCH, BLOCKS, DIM, LEARNING_RATE, Conditioned, Peer, imported, toy_set
from timing import ROUND_SECONDS, ROUNDS, Row

WIDTHS = (128, 512)
SAMPLE_BATCHES = (10_000, 100_000, 1_000_000)
THREADS = (1, 4)
STEPS_PER_ROUND = 200
PEER_STEPS_PER_ROUND = 40
WARM_UP_STEPS = 3
VALIDATION_ROWS = 64
AGREEMENT = 1e-3


class GpuPeer(Peer):
    """Its rows stay on the card, and nothing in a step waits for it."""

    def __init__(self, width: int, theta: Array, y: Array, is_for_graph: bool = False) -> None:
        super().__init__(width, theta, y)
        self.network.cuda()
        self.theta, self.y = self.theta.cuda(), self.y.cuda()
        weights = self.adam.param_groups[0]["params"]
        self.adam = torch.optim.Adam(weights, LEARNING_RATE, fused=True, capturable=is_for_graph)

    def inverse(self, z: torch.Tensor) -> torch.Tensor:
        with torch.inference_mode():
            return Conditioned(self.network, self.y[0]).forward(z)

    def as_graph(self) -> Callable[[], None]:
        """The whole step as one launch."""
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(WARM_UP_STEPS):
                self.step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.step()
        return functools.partial(graph.replay)

    def sample_to_host(self, count: int, precision: str) -> torch.Tensor:
        torch.set_float32_matmul_precision(precision)
        draws = self.inverse(torch.randn(count, DIM, device="cuda")).cpu()
        torch.set_float32_matmul_precision("highest")
        return draws


def seconds_per_call(call: Callable[[], object], repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats


def time_training(peer: GpuPeer, theta: Array, y: Array) -> Iterator[Row]:
    """An epoch is a round. The peers take their turns in the callback between epochs."""
    config = capi.make(
        "config_new",
        f"""device = "cuda"
        network = {{ blocks = {BLOCKS}, hidden = [{peer.width}, {peer.width}] }}
        [training]
        epochs = {ROUNDS + 1}
        batch_size = {BATCH}
        learning_rate = {LEARNING_RATE}
        validation_fraction = {(VALIDATION_ROWS + 0.5) / len(theta)}""",
    )
    captured = GpuPeer(peer.width, theta, y, is_for_graph=True)
    steps = {"pytorch": peer.step, "pytorch-graph": captured.as_graph()}
    rounds = []
    epoch_start = time.perf_counter()

    def between_epochs(*_: object) -> int:
        nonlocal epoch_start
        ours = (time.perf_counter() - epoch_start) / STEPS_PER_ROUND
        rounds.append(
            [ours, *(seconds_per_call(it, PEER_STEPS_PER_ROUND) for it in steps.values())]
        )
        epoch_start = time.perf_counter()
        return 0

    callback = capi.EpochCallback(between_epochs)
    capi.LIBRARY.exoflow_flow_free(
        capi.make("flow_train", config, theta, y, len(theta), callback, None)
    )
    ours, *theirs = map(statistics.median, zip(*rounds[1:], strict=True))
    for name, seconds in zip(steps, theirs, strict=True):
        yield Row(f"gpu/train/w{peer.width}/b{BATCH}", "c", ours, name, seconds)


def time_sampling(peer: GpuPeer, theta: Array, y: Array) -> Iterator[Row]:
    """Both sides run the weights that the peer has trained, and must agree."""
    flow = imported(peer.network.cpu(), theta, y)
    peer.network.cuda()
    configs = [capi.make("config_new", f"device = 'cuda'\nthreads = {count}") for count in THREADS]
    z = np.random.default_rng(2).standard_normal((100, DIM))
    found = np.empty_like(z)
    capi.call("flow_inverse", flow, configs[0], y[0], z, found, np.empty(len(z)))
    expected = peer.inverse(torch.tensor(z).float().cuda()).cpu().numpy()
    np.testing.assert_allclose(found, expected, rtol=AGREEMENT, atol=AGREEMENT)

    precisions = {"pytorch": "highest", "pytorch-tf32": "high"}
    for batch in SAMPLE_BATCHES:
        draws = np.empty((batch, DIM))
        calls: list[Callable[[], object]] = [
            *(capi.prepared("flow_sample", flow, config, y[0], 1, draws) for config in configs),
            *(functools.partial(peer.sample_to_host, batch, it) for it in precisions.values()),
        ]
        for call in calls:
            call()
        repeats = [math.ceil(ROUND_SECONDS / seconds_per_call(call)) for call in calls]
        rounds = [list(map(seconds_per_call, calls, repeats)) for _ in range(ROUNDS)]
        times = list(map(statistics.median, zip(*rounds, strict=True)))
        for threads, ours in zip(THREADS, times, strict=False):
            for name, theirs in zip(precisions, times[len(THREADS) :], strict=True):
                yield Row(f"gpu/sample/w{peer.width}/b{batch}/t{threads}", "c", ours, name, theirs)
    capi.LIBRARY.exoflow_flow_free(flow)


def rows() -> Iterator[Row]:
    if not torch.cuda.is_available():
        print("gpu: skipped, since PyTorch finds no GPU")
        return
    try:
        capi.make("config_new", "device = 'cuda'")
    except RuntimeError:
        print("gpu: skipped, since the library has no GPU support; add FEATURES=cuda")
        return
    # The other groups are held to one core.
    one_core = os.sched_getaffinity(0)
    os.sched_setaffinity(0, os.sched_getaffinity(os.getppid()))
    theta, y = toy_set(STEPS_PER_ROUND * BATCH + VALIDATION_ROWS)
    for width in WIDTHS:
        peer = GpuPeer(width, theta, y)
        yield from time_training(peer, theta, y)
        yield from time_sampling(peer, theta, y)
    os.sched_setaffinity(0, one_core)
