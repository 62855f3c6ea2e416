"""The tensors of a Triton launch: NumPy's in the form that Triton wants, and the memory of all."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray
from triton.runtime.jit import JITFunction
from triton.tools.tensor_descriptor import TensorDescriptor

from coopref._core import InvalidInput


@dataclass(frozen=True)
class _Dtype:
    name: str
    itemsize: int
    is_floating_point: bool

    def __str__(self) -> str:
        return self.name


class Tensor:
    """As much of PyTorch's interface as Triton needs."""

    def __init__(self, array: NDArray[Any]) -> None:
        if not array.dtype.isnative:
            raise InvalidInput(f"an array has dtype {array.dtype}, whose byte order is no GPU's")
        self.base, self.shape = array, array.shape
        self.dtype = _Dtype(array.dtype.name, array.itemsize, "float" in array.dtype.name)

    def data_ptr(self) -> int:
        return self.base.ctypes.data

    def stride(self) -> tuple[int, ...]:
        return tuple(stride // self.base.itemsize for stride in self.base.strides)


def _for_triton(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_for_triton, value))
    return Tensor(value) if isinstance(value, np.ndarray) else value


def _wrapping(function: Any) -> Any:
    @functools.wraps(function)
    def wrapped(*arguments: Any, **named: Any) -> Any:
        return function(*_for_triton(arguments), **{k: _for_triton(v) for k, v in named.items()})

    return wrapped


@functools.cache
def accept_numpy_arrays() -> None:
    """Triton has no hook for other types of tensors, so its ways in are wrapped."""
    JITFunction.run = _wrapping(JITFunction.run)
    TensorDescriptor.__init__ = _wrapping(TensorDescriptor.__init__)
    TensorDescriptor.from_tensor = staticmethod(_wrapping(TensorDescriptor.from_tensor))


def _bounds(name: str, tensor: Any) -> tuple[int, int]:
    """Those of the whole allocation, since a kernel may reach all of it from a view."""
    base = getattr(tensor, "base", None)  # of an array's view, a Tensor or triton.reinterpret
    if isinstance(tensor, np.ndarray):
        return _bounds(name, base) if isinstance(base, np.ndarray) else byte_bounds(tensor)
    if base is not None:
        return _bounds(name, base)
    if not hasattr(tensor, "untyped_storage") or tensor.device.type != "cpu":
        raise InvalidInput(f"{name} is neither a NumPy array nor a PyTorch tensor on the CPU")
    storage = tensor.untyped_storage()
    return storage.data_ptr(), storage.data_ptr() + storage.nbytes()


def memory_of(tensors: list[tuple[str, Any]]) -> list[tuple[str, int, int]]:
    """A name, an address and a size for each allocation. Tensors that overlap share one."""
    ranges: list[tuple[str, int, int]] = []
    for start, end, name in sorted((*_bounds(name, tensor), name) for name, tensor in tensors):
        if ranges and start < ranges[-1][2]:
            other, start, other_end = ranges.pop()
            name, end = f"{other} and {name}", max(end, other_end)
        if start < end:
            ranges.append((name, start, end))
    return [(name, start, end - start) for name, start, end in ranges]
