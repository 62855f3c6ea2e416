"""From the caller's arrays and options to the extension's, with errors that name the argument."""

import os
from collections.abc import Collection, Mapping
from typing import Any, Protocol

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from coopref import _core
from coopref._core import InvalidInput


class DLPack(Protocol):
    def __dlpack__(self) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


type Array = NDArray[Any] | DLPack
type Profile = str | os.PathLike[str]

_DTYPES: dict[str, type[np.generic]] = {
    "f64": np.float64,
    "f32": np.float32,
    "tf32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "s32": np.int32,
    "u32": np.uint32,
    "s16": np.int16,
    "u16": np.uint16,
    "s8": np.int8,
    "u8": np.uint8,
    "s4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
}
_TYPES = {np.dtype(dtype): name for name, dtype in _DTYPES.items() if name != "tf32"}

# DLDeviceType and DLDataTypeCode of dlpack.h. The letters are NumPy's, and lack their size.
_DLPACK_CPU = 1
_DLPACK_LETTERS = {0: "i", 1: "u", 2: "f"}
_DLPACK_DTYPES: dict[int, type[np.generic]] = {
    4: ml_dtypes.bfloat16,
    10: ml_dtypes.float8_e4m3fn,
    11: ml_dtypes.float8_e4m3fnuz,
    12: ml_dtypes.float8_e5m2,
    13: ml_dtypes.float8_e5m2fnuz,
    14: ml_dtypes.float8_e8m0fnu,
}


def as_numpy(name: str, array: Array) -> NDArray[Any]:
    if isinstance(array, np.ndarray):
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    if not hasattr(array, "__dlpack__"):
        raise InvalidInput(f"{name} is a {type(array).__name__}, not a NumPy or DLPack array")
    if array.__dlpack_device__()[0] != _DLPACK_CPU:
        raise InvalidInput(f"{name} is not in the CPU's memory; copy it there, as with .cpu()")
    try:
        code, words = _core.view_dlpack(array.__dlpack__())
    except (BufferError, RuntimeError, TypeError) as error:
        raise InvalidInput(f"{name} cannot be read through DLPack: {error}") from error
    if code in _DLPACK_LETTERS:
        return words.view(f"{_DLPACK_LETTERS[code]}{words.itemsize}")
    if code in _DLPACK_DTYPES:
        return words.view(_DLPACK_DTYPES[code])
    raise InvalidInput(f"{name} has DLPack's type code {code}, which is no format of coopref")


def bytes_of(name: str, array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.dtype.hasobject:
        raise InvalidInput(f"{name} holds Python objects")
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def is_opaque(array: NDArray[Any]) -> bool:
    """np.load gives ml_dtypes arrays back as opaque elements, which are raw bits."""
    return array.dtype.type is np.void and array.dtype.names is None and array.itemsize <= 2


def to_host(name: str, array: Array) -> _core.HostMatrix:
    array = as_numpy(name, array)
    type_name = f"u{8 * array.itemsize}" if is_opaque(array) else _TYPES.get(array.dtype)
    if type_name is None:
        raise InvalidInput(f"{name} has dtype {array.dtype}, which is no format of coopref")
    return _core.HostMatrix(type_name, array.shape, bytes_of(name, array))


def from_host(matrix: _core.HostMatrix) -> NDArray[Any]:
    return matrix.take_bytes().view(_DTYPES[matrix.type]).reshape(matrix.shape)


def configure(target: object, options: Mapping[str, object], known: Collection[str]) -> None:
    """Sets each option that is not None as an attribute of the extension's struct."""
    for name, value in options.items():
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}")
        try:
            if value is not None:
                setattr(target, name, os.fspath(value) if isinstance(value, os.PathLike) else value)
        except TypeError:
            raise InvalidInput(f"{name} cannot be {value!r}") from None
