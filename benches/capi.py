"""Just enough of the C API, through ctypes."""

import ctypes
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from timing import ROOT

Array = NDArray[np.float64]
Handle = ctypes.c_void_p
EpochCallback = ctypes.CFUNCTYPE(
    ctypes.c_int32, ctypes.c_void_p, ctypes.c_int64, ctypes.c_double, ctypes.c_double
)

LIBRARY = ctypes.CDLL(str(ROOT / "target/release/libexoflow.so"))
MESSAGE_BYTES = 1024
PARAMETERS, OBSERVABLES = 0, 1
# Its mass and radius in Earth units, Si/Fe and Mg/Fe, and then their sigmas.
K2_111B = np.array([5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74])


def prepared(name: str, *arguments: object) -> Callable[[], None]:
    """A call with its arguments converted beforehand. An array becomes a pointer and a length."""
    converted: list[object] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            assert argument.flags.c_contiguous and argument.dtype == np.float64
            converted += [argument.ctypes.data_as(Handle), ctypes.c_int64(argument.size)]
        elif isinstance(argument, int):
            converted.append(ctypes.c_int64(argument))
        else:
            converted.append(argument.encode() if isinstance(argument, str) else argument)
    function = getattr(LIBRARY, f"exoflow_{name}")

    def run() -> None:
        if function(*converted) != 0:
            message = ctypes.create_string_buffer(MESSAGE_BYTES)
            LIBRARY.exoflow_last_error(message, ctypes.c_int64(MESSAGE_BYTES))
            raise RuntimeError(message.value.decode())

    return run


def call(name: str, *arguments: object) -> None:
    prepared(name, *arguments)()


def make(name: str, *arguments: object) -> Handle:
    handle = Handle()
    call(name, *arguments, ctypes.byref(handle))
    return handle


def count(kind: str, handle: Handle, group: int) -> int:
    found = ctypes.c_int64()
    call(f"{kind}_count", handle, group, ctypes.byref(found))
    return found.value


def free(kind: str, handle: Handle) -> None:
    getattr(LIBRARY, f"exoflow_{kind}_free")(handle)


def model_of(config: str) -> Handle:
    return make("model_new", make("config_new", config))


def interior_model(threads: int = 1) -> Handle:
    return model_of(f"threads = {threads}\nmodel.kind = 'interior'")


def k2_111b() -> Handle:
    return make("observation_new", K2_111B[:4].ctypes.data_as(Handle), K2_111B[4:])


def k2_111b_posterior(ess: int) -> Handle:
    config = make("config_new", f"retrieval.target_ess = {ess}")
    flow = make("flow_builtin", "interior")
    return make("flow_posterior", flow, k2_111b(), interior_model(), config)


def samples_of(posterior: Handle) -> Array:
    """One draw a row: its weight, and then the columns."""
    draws, columns = ctypes.c_int64(), ctypes.c_int64()
    call("posterior_shape", posterior, ctypes.byref(draws), ctypes.byref(columns))
    weights, samples = np.empty(draws.value), np.empty((draws.value, columns.value))
    call("posterior_weights", posterior, weights)
    call("posterior_samples", posterior, samples)
    return np.column_stack([weights, samples])
