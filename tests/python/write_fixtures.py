"""Writes the models in tests/data/import. Run it there, with bindings/python on PYTHONPATH."""

import argparse

import numpy as np
import torch
import zuko

from exoflow_export import Column, export_flow
from models import perceptron, sequence, shaken

ROWS = 8


def write_glow() -> None:
    """A checkpoint as a training script leaves it, and rows from the model."""
    model = sequence("GLOWCouplingBlock", 3, 2, perceptron(torch.nn.ELU), clamp=1.9).eval()
    embedding = shaken(perceptron(torch.nn.SiLU)(4, 2)).eval()
    checkpoint = {
        "model": {"inn": model.state_dict(prefix="module.", keep_vars=True)},
        "cond_net": embedding.state_dict(),
        "means": np.arange(3.0),
        "arguments": argparse.Namespace(rate=1e-3),
    }
    torch.save(checkpoint, "glow.pt")
    torch.save(checkpoint, "glow_legacy.pt", _use_new_zipfile_serialization=False)
    torch.save(checkpoint, "glow_protocol_5.pt", pickle_protocol=5)
    x, c = torch.randn(ROWS, 3), torch.randn(ROWS, 4)
    z, ln_det = model(x, c=[embedding(c)])
    rows = torch.cat([x, c, z, ln_det[:, None]], dim=1).numpy(force=True)
    np.savetxt("glow_rows.txt", rows, "%.8e", header="x[3] c[4] z[3] ln_det")
    (0.5 * z.square().sum(1) - ln_det).mean().backward()
    np.savetxt("glow_gradient.txt", embedding[0].weight.grad, "%.8e", header="cond_net.0.weight")


def write_nsf() -> None:
    model = shaken(zuko.flows.NSF(2, 1, transforms=2, bins=3, hidden_features=[6]))
    export_flow(
        model,
        "nsf.safetensors",
        10 ** torch.randn(ROWS, 2),
        torch.randn(ROWS, 1),
        parameters=[Column("mass", "M_earth", "log10", 0.5, 2), Column("ratio", log="ln")],
        observables=[Column("radius", "R_earth", mean=1, sd=3)],
    )


if __name__ == "__main__":
    torch.manual_seed(1)
    write_glow()
    write_nsf()
