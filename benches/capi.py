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


def interior_model() -> Handle:
    return make("model_new", make("config_new", "model.kind = 'interior'"))
