"""Sampling an imported MAF and NSF, beside zuko with the same weights."""

import functools
from collections.abc import Iterator

import numpy as np
import torch
import zuko

import capi
from freia_peer import CONDITIONS, DIM, imported, toy_set
from timing import Row, race

BATCHES = (1, 64, 4096)
WIDTHS = (64, 256)
ROWS = 100
AGREEMENT = 1e-4


def time_sampling(name: str, model: torch.nn.Module) -> Iterator[Row]:
    theta, y = toy_set(ROWS)
    flow = imported(model, theta, y)
    with torch.inference_mode():
        peer = model(torch.tensor(y[0]).float())
        found = np.empty_like(theta)
        capi.call("flow_inverse", flow, None, y[0], theta, found, np.empty(ROWS))
        expected = peer.transform.inv(torch.tensor(theta).float()).numpy()
        np.testing.assert_allclose(found, expected, rtol=AGREEMENT, atol=AGREEMENT)

        for batch in BATCHES:
            sample = capi.prepared("flow_sample", flow, None, y[0], 1, np.empty((batch, DIM)))
            ours, theirs = race(sample, functools.partial(peer.sample, (batch,)))
            yield Row(f"{name}/b{batch}", "c", ours, "zuko", theirs)


def rows() -> Iterator[Row]:
    torch.manual_seed(1)
    torch.set_num_threads(1)
    for name, kind in (("maf", zuko.flows.MAF), ("nsf", zuko.flows.NSF)):
        for width in WIDTHS:
            model = kind(DIM, CONDITIONS, hidden_features=(width, width))
            yield from time_sampling(f"flow/{name}/w{width}", model)
