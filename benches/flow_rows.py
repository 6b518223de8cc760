"""Training and sampling a cINN beside FrEIA, and the rows of the other kinds of flow."""

import functools
import statistics
import time
from collections.abc import Iterator

import numpy as np
import torch

import capi
import variational_rows
import zuko_rows
from capi import Array
from freia_peer import BATCH, BLOCKS, DIM, LEARNING_RATE, Peer, imported, toy_set
from timing import ROUNDS, Row, race, seconds_per_call

WIDTHS = (64, 128, 512)
SAMPLE_BATCHES = (1, 64, 4096)
STEPS_PER_ROUND = 30
VALIDATION_ROWS = 64
AGREEMENT = 1e-3


def time_training(peer: Peer, theta: Array, y: Array) -> Row:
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
    ours, theirs = [], []
    epoch_start = time.process_time()

    def between_epochs(*_: object) -> int:
        nonlocal epoch_start
        ours.append((time.process_time() - epoch_start) / STEPS_PER_ROUND)
        theirs.append(seconds_per_call(peer.step, STEPS_PER_ROUND))
        epoch_start = time.process_time()
        return 0

    callback = capi.EpochCallback(between_epochs)
    capi.LIBRARY.exoflow_flow_free(
        capi.make("flow_train", config, theta, y, len(theta), callback, None)
    )
    name = f"flow/train/w{peer.width}/b{BATCH}"
    return Row(name, "c", statistics.median(ours[1:]), "pytorch", statistics.median(theirs[1:]))


def time_sampling(peer: Peer, condition: Array) -> Iterator[Row]:
    """Both sides run the weights that the peer has trained, and must agree."""
    flow = imported(peer.network, peer.theta, peer.y)
    z = np.random.default_rng(2).standard_normal((100, DIM))
    theta = np.empty_like(z)
    capi.call("flow_inverse", flow, None, condition, z, theta, np.empty(len(z)))
    expected = peer.inverse(torch.tensor(z).float()).numpy()
    np.testing.assert_allclose(theta, expected, rtol=AGREEMENT, atol=AGREEMENT)

    for batch in SAMPLE_BATCHES:
        sample = capi.prepared("flow_sample", flow, None, condition, 1, np.empty((batch, DIM)))
        ours, theirs = race(sample, functools.partial(peer.sample, batch))
        yield Row(f"flow/sample/w{peer.width}/b{batch}", "c", ours, "pytorch", theirs)


def rows() -> Iterator[Row]:
    theta, y = toy_set(STEPS_PER_ROUND * BATCH + VALIDATION_ROWS)
    for width in WIDTHS:
        peer = Peer(width, theta, y)
        yield time_training(peer, theta, y)
        yield from time_sampling(peer, y[0])
    yield from zuko_rows.rows()
    yield from variational_rows.rows()
