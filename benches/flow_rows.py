"""A cINN beside FrEIA's, as it is, compiled and in ONNX Runtime; and the other kinds of flow.

$WIDTHS chooses those of the cINN.
"""

import functools
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

import capi
import variational_rows
import zuko_rows
from capi import Array
from freia_peer import BATCH, BLOCKS, CLAMP, DIM, LEARNING_RATE, Inverse, Peer, imported, toy_set
from timing import ROUNDS, Row, race, seconds_per_call

WIDTHS = "64 100 128 512"
SAMPLE_BATCHES = (1, 64, 4096)
STEPS_PER_ROUND = 30
VALIDATION_ROWS = 64
AGREEMENT = 1e-3
IMPORT_SETTINGS = f"""[import]
activation = 'relu'
clamp = {CLAMP}
clamp_activation = 'atan'
gin = false"""


def time_training(peer: Peer, theta: Array, y: Array) -> Iterator[Row]:
    """An epoch is a round. The peer takes its turn in the callback between epochs."""
    config = capi.make(
        "config_new",
        f"""network = {{ blocks = {BLOCKS}, hidden = [{peer.width}, {peer.width}] }}
        [training]
        epochs = {ROUNDS + 1}
        batch_size = {BATCH}
        learning_rate = {LEARNING_RATE}
        validation_fraction = {(VALIDATION_ROWS + 0.5) / len(theta)}""",
    )
    losses = {"pytorch": peer.loss, "torch_compile": torch.compile(peer.loss, dynamic=False)}
    ours = []
    theirs: dict[str, list[float]] = {rival: [] for rival in losses}
    epoch_start = time.process_time()

    def between_epochs(*_: object) -> int:
        nonlocal epoch_start
        ours.append((time.process_time() - epoch_start) / STEPS_PER_ROUND)
        for rival, loss in losses.items():
            step = functools.partial(peer.step, loss)
            theirs[rival].append(seconds_per_call(step, STEPS_PER_ROUND))
        epoch_start = time.process_time()
        return 0

    callback = capi.EpochCallback(between_epochs)
    capi.free("flow", capi.make("flow_train", config, theta, y, len(theta), callback, None))
    name = f"flow/train/w{peer.width}/b{BATCH}"
    for rival, seconds in theirs.items():
        yield Row(name, "c", statistics.median(ours[1:]), rival, statistics.median(seconds[1:]))


def time_sampling(peer: Peer, condition: Array, folder: Path) -> Iterator[Row]:
    """All run the weights that the peer has trained, and must agree."""
    flow, inverses = imported(peer.network, peer.theta, peer.y), peer.inverses(folder)
    generator = np.random.default_rng(2)

    def sample_with(inverse: Inverse, batch: int) -> None:
        inverse(generator.standard_normal((batch, DIM), np.float32))

    for batch in SAMPLE_BATCHES:
        z, theta = generator.standard_normal((batch, DIM)), np.empty((batch, DIM))
        capi.call("flow_inverse", flow, None, condition, z, theta, np.empty(batch))
        for inverse in inverses.values():
            expected = inverse(z.astype(np.float32))
            np.testing.assert_allclose(theta, expected, rtol=AGREEMENT, atol=AGREEMENT)

        sample = capi.prepared("flow_sample", flow, None, condition, 1, theta)
        rivals = [functools.partial(sample_with, inverse, batch) for inverse in inverses.values()]
        ours, *theirs = race(sample, *rivals)
        for rival, seconds in zip(inverses, theirs, strict=True):
            yield Row(f"flow/sample/w{peer.width}/b{batch}", "c", ours, rival, seconds)


def time_files(peer: Peer, folder: Path) -> Iterator[Row]:
    """Beside reading the state_dict into a network that is already built."""
    checkpoint, weights = str(folder / "peer.pt"), str(folder / "weights.safetensors")
    torch.save(peer.network.state_dict(), checkpoint)
    config = capi.make("config_new", IMPORT_SETTINGS)
    capi.call("flow_save", capi.make("flow_import", checkpoint, config), weights)
    *ours, theirs = race(
        lambda: capi.free("flow", capi.make("flow_import", checkpoint, config)),
        lambda: capi.free("flow", capi.make("flow_load", weights)),
        lambda: peer.network.load_state_dict(torch.load(checkpoint)),
    )
    for job, seconds in zip(("import", "load"), ours, strict=True):
        yield Row(f"flow/{job}/w{peer.width}", "c", seconds, "pytorch", theirs)


def rows() -> Iterator[Row]:
    theta, y = toy_set(STEPS_PER_ROUND * BATCH + VALIDATION_ROWS)
    for width in map(int, os.environ.get("WIDTHS", WIDTHS).split()):
        peer = Peer(width, theta, y)
        with tempfile.TemporaryDirectory() as folder:
            yield from time_training(peer, theta, y)
            yield from time_sampling(peer, y[0], Path(folder))
            yield from time_files(peer, Path(folder))
    yield from zuko_rows.rows()
    yield from variational_rows.rows()
