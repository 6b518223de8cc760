"""Exports a live FrEIA or zuko flow as one file, which exoflow imports and checks by itself.

It needs only PyTorch and NumPy. See docs/import.md.
"""

import dataclasses
import inspect
import json
import math
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

__all__ = ["Column", "export_flow"]

Array = NDArray[np.float64]
Settings = dict[str, object]
_Outputs = Sequence[torch.Tensor]

_CHECK_ROWS = 32
_LEAST_CHECK_ROWS = 4
_LOGARITHMS: dict[str | None, np.ufunc] = {None: np.positive, "ln": np.log, "log10": np.log10}
_ACTIVATIONS = {"ReLU": "relu", "ELU": "elu", "Tanh": "tanh", "SiLU": "silu", "GELU": "gelu"}
# The options that an activation must have, if it has them at all.
_ACTIVATION_OPTIONS = {"alpha": 1.0, "approximate": "none"}
_LINEAR_LAYERS = {"Linear", "MaskedLinear"}
_IDLE_LAYERS = {"Dropout", "Identity"}
# FrEIA keeps these choices only as functions, so each is known by its value at 1.
_CLAMP_ACTIVATIONS = {"atan": 0.636 * math.atan(1), "tanh": math.tanh(1), "sigmoid": math.tanh(0.5)}
_GLOBAL_AFFINE_TYPES = {
    "softplus": 0.2 * math.log1p(math.exp(0.5)),
    "exp": math.e,
    "sigmoid": 10 / (1 + math.e),
}
_ALL_IN_ONE_GAIN = 0.1
_PROBE_TOLERANCE = 1e-5
_HEADER_ALIGNMENT = 8


@dataclasses.dataclass(frozen=True)
class Column:
    """A parameter or an observable. The network sees (v - mean) / sd, where v is the value, or its
    logarithm if `log` names one."""

    name: str
    unit: str = ""
    log: Literal["ln", "log10"] | None = None
    mean: float = 0.0
    sd: float = 1.0


def export_flow(
    model: torch.nn.Module,
    path: str | os.PathLike[str],
    theta: ArrayLike,
    conditions: ArrayLike | None = None,
    *,
    parameters: Sequence[Column] | None = None,
    observables: Sequence[Column] | None = None,
    embedding: torch.nn.Sequential | None = None,
) -> None:
    """Writes `model` with its settings, its preprocessing and rows that check the import.

    `theta` and `conditions` are the training set, or a part of it, with one point a row and in your
    own units. They give the training ranges and the check rows. `parameters` and `observables` say
    how their columns were preprocessed; without them, they were not. `embedding` is a multilayer
    perceptron that turns the preprocessed conditions into those of the flow.

    The model is left as it was. What exoflow does not support raises a ValueError that names it.
    """
    is_freia = hasattr(model, "module_list")
    settings = _freia_settings(model) if is_freia else _zuko_settings(model)
    tensors = dict(model.state_dict())
    if embedding is not None:
        settings["embedding"] = "embedding"
        settings |= _activation([embedding], "embedding_activation")
        tensors.update(embedding.state_dict(prefix="embedding."))

    x, settings["parameters"] = _preprocess("theta", theta, parameters, "theta")
    if conditions is None:
        conditions = np.empty((len(x), 0))
    c, settings["observables"] = _preprocess("conditions", conditions, observables, "y")
    if len(c) != len(x) or len(x) < _LEAST_CHECK_ROWS:
        raise ValueError(
            f"theta has {len(x)} rows and conditions {len(c)}; "
            f"give both the same number, at least {_LEAST_CHECK_ROWS}"
        )

    chosen = np.linspace(0, len(x) - 1, min(len(x), _CHECK_ROWS)).astype(int)
    forward = _freia_forward if is_freia else _zuko_forward
    tensors["exoflow.check_rows"] = _check_rows(model, embedding, forward, x[chosen], c[chosen])
    _write_safetensors(path, tensors, {"exoflow.import": json.dumps(settings)})


def _preprocess(
    argument: str, rows: ArrayLike, columns: Sequence[Column] | None, stem: str
) -> tuple[Array, list[Settings]]:
    """The values that the network sees, and the columns as exoflow reads them."""
    values = torch.as_tensor(rows, dtype=torch.float64).numpy(force=True).copy()
    if columns is None and values.ndim == 2:
        columns = [Column(f"{stem}_{index}") for index in range(values.shape[1])]
    if columns is None or values.shape[1:] != (len(columns),):
        raise ValueError(f"{argument} has the shape {values.shape}; give (rows, its columns)")

    described: list[Settings] = []
    for column, own in zip(columns, values.T, strict=True):
        mean, sd, extremes = float(column.mean), float(column.sd), [own.min(), own.max()]
        with np.errstate(all="ignore"):
            own[:] = (_LOGARITHMS[column.log](own) - mean) / sd
        if not np.isfinite(own).all():
            raise ValueError(f"in {argument}, {column} gives values that are not finite")
        fields = dataclasses.asdict(column) | {"mean": mean, "sd": sd, "range": extremes}
        described.append({key: value for key, value in fields.items() if value is not None})
    return values, described


def _freia_settings(model: torch.nn.Module) -> Settings:
    layers: list[Settings] = []
    for layer in model.module_list:
        kind = type(layer).__name__
        if kind in ("PermuteRandom", "FixedLinearTransform"):
            continue
        if kind == "AllInOneBlock":
            settings = _all_in_one_settings(layer)
        elif kind in ("GLOWCouplingBlock", "RNVPCouplingBlock") and hasattr(layer, "f_clamp"):
            settings = {"clamp_activation": _probe(layer.f_clamp, _CLAMP_ACTIVATIONS, "clamp")}
        else:
            raise ValueError(f"the model has a {kind}, which is not supported")
        subnets = [child for name, child in layer.named_children() if name.startswith("subnet")]
        layers.append(settings | _activation(subnets) | {"clamp": float(layer.clamp), "gin": False})
    return _agreed(layers)


def _all_in_one_settings(block: torch.nn.Module) -> Settings:
    if block.GIN or block.householder:
        option = "gin_block" if block.GIN else "learned_householder_permutation"
        raise ValueError(f"an AllInOneBlock has {option}, which is not supported")

    def ln_scale(u: torch.Tensor) -> torch.Tensor:
        return block._affine(u, u.repeat(1, 2) / _ALL_IN_ONE_GAIN)[1] / block.clamp

    generations = {"release": math.tanh(1), "git": math.tanh(1 / block.clamp)}
    scale = block.global_scale_activation
    return {
        "generation": _probe(ln_scale, generations, "AllInOneBlock"),
        "global_affine_type": _probe(scale, _GLOBAL_AFFINE_TYPES, "global_affine_type"),
        "reverse_permutation": bool(block.reverse_pre_permute),
    }


def _zuko_settings(model: torch.nn.Module) -> Settings:
    transforms = getattr(getattr(model, "transform", None), "transforms", None)
    if transforms is None:
        raise ValueError(f"model is a {type(model).__name__}; give a flow of FrEIA or zuko")
    layers: list[Settings] = []
    for transform in transforms:
        kind = type(transform).__name__
        if kind != "MaskedAutoregressiveTransform":
            raise ValueError(f"the model has a {kind}, which is not supported")
        # NSF binds the slope to its class of map, and MAF leaves it at the class's default.
        univariate = getattr(transform.univariate, "func", transform.univariate)
        if univariate.__name__ not in ("MonotonicAffineTransform", "MonotonicRQSTransform"):
            raise ValueError(f"the model has a {univariate.__name__}, which is not supported")
        slope = inspect.signature(transform.univariate).parameters["slope"].default
        layers.append(_activation([transform.hyper]) | {"slope": float(slope)})
    return _agreed(layers)


def _activation(subnets: Iterable[torch.nn.Module], key: str = "activation") -> Settings:
    """The one activation of some perceptrons. If it is no module, the check rows identify it."""
    found: list[Settings] = []
    for subnet in subnets:
        layers = [module for module in subnet.modules() if not list(module.children())]
        for layer in layers:
            kind = type(layer).__name__
            options = _ACTIVATION_OPTIONS.items()
            is_plain = all(getattr(layer, name, value) == value for name, value in options)
            if kind == "LeakyReLU":
                found.append({key: f"leaky_relu({layer.negative_slope})"})
            elif kind in _ACTIVATIONS and is_plain:
                found.append({key: _ACTIVATIONS[kind]})
            elif kind not in _LINEAR_LAYERS | _IDLE_LAYERS:
                raise ValueError(f"a subnet has {layer}, which is not supported")
    return _agreed(found)


def _probe(
    function: Callable[[torch.Tensor], torch.Tensor], values: dict[str, float], what: str
) -> str:
    found = float(function(torch.ones(1, 1)))
    for name, value in values.items():
        if math.isclose(found, value, rel_tol=_PROBE_TOLERANCE):
            return name
    raise ValueError(f"the model's {what} is not supported; it must be one of {list(values)}")


def _agreed(layers: Iterable[Settings]) -> Settings:
    agreed: Settings = {}
    for settings in layers:
        for key, value in settings.items():
            if agreed.setdefault(key, value) != value:
                raise ValueError(
                    f"the model has both {agreed[key]} and {value} as its {key}, "
                    "which is not supported; all layers must have the same"
                )
    return agreed


def _freia_forward(model: torch.nn.Module, x: torch.Tensor, c: torch.Tensor) -> _Outputs:
    widths = [node.dims[0] for node in getattr(model, "condition_nodes", [])]
    return tuple(model(x, c=list(c.split(widths or c.shape[1], dim=1)) if c.shape[1] else None))


def _zuko_forward(model: torch.nn.Module, x: torch.Tensor, c: torch.Tensor) -> _Outputs:
    return tuple(model.transform(c if c.shape[1] else None).call_and_ladj(x))


def _check_rows(
    model: torch.nn.Module,
    embedding: torch.nn.Module | None,
    forward: Callable[..., _Outputs],
    x_values: Array,
    c_values: Array,
) -> torch.Tensor:
    """Rows of x, c, z and the log-determinant, with dropout switched off."""
    weight = next(weight for weight in model.parameters() if weight.is_floating_point())
    # They are rounded first, so that the file holds the very values that the model saw.
    x, c = (torch.tensor(values).float().to(weight) for values in (x_values, c_values))
    networks = torch.nn.ModuleList([model, embedding or torch.nn.Identity()])
    modes = {module: module.training for module in networks.modules()}
    try:
        networks.eval()
        with torch.no_grad():
            z, ln_det = forward(model, x, networks[1](c))
    finally:
        for module, mode in modes.items():
            module.training = mode
    return torch.cat([x, c, z, ln_det[:, None]], dim=1)


def _write_safetensors(
    path: str | os.PathLike[str], tensors: dict[str, torch.Tensor], metadata: dict[str, str]
) -> None:
    header: dict[str, object] = {"__metadata__": metadata}
    data = bytearray()
    for name, tensor in tensors.items():
        start = len(data)
        data += tensor.float().numpy(force=True).astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % _HEADER_ALIGNMENT)
    _replace_file(path, len(text).to_bytes(_HEADER_ALIGNMENT, "little") + text + data)


def _replace_file(path: str | os.PathLike[str], contents: bytes) -> None:
    """Writes the whole file, or leaves it as it was. A link is followed."""
    target = os.path.realpath(path)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target)) as folder:
        draft = os.path.join(folder, "draft")
        with open(draft, "wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
