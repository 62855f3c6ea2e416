"""The tensors of a Triton launch: NumPy's in the form that Triton wants, and the memory of all."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray
from triton.experimental.gluon.nvidia import hopper
from triton.runtime import Autotuner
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

    def zero_(self) -> None:
        self.base[...] = 0

    def clone(self) -> "Tensor":
        return Tensor(self.base.copy())

    def copy_(self, source: "Tensor") -> None:
        self.base[...] = source.base


def _for_triton(value: Any) -> Any:
    if isinstance(value, tuple):  # a named one stays so
        return getattr(value, "_make", tuple)(map(_for_triton, value))
    return Tensor(value) if isinstance(value, np.ndarray) else value


def _wrapping(function: Any) -> Any:
    @functools.wraps(function)
    def wrapped(*arguments: Any, **named: Any) -> Any:
        return function(*_for_triton(arguments), **{k: _for_triton(v) for k, v in named.items()})

    return wrapped


@functools.cache
def accept_numpy_arrays() -> None:
    """Triton has no hook for other types of tensors, so its ways in are wrapped."""
    for kernel in (JITFunction, Autotuner):
        kernel.run = _wrapping(kernel.run)
    for descriptor in (TensorDescriptor, hopper.TensorDescriptor):
        descriptor.__init__ = _wrapping(descriptor.__init__)
        descriptor.from_tensor = staticmethod(_wrapping(descriptor.from_tensor))


class Range(NamedTuple):
    start: int
    end: int
    name: str
    writable: bool


def _allocation(name: str, tensor: Any) -> Range:
    """The whole of it, since a kernel may reach all of it from a view."""
    base = getattr(tensor, "base", None)  # of an array's view, a Tensor or triton.reinterpret
    if isinstance(tensor, np.ndarray) and not isinstance(base, np.ndarray):
        return Range(*byte_bounds(tensor), name, tensor.flags.writeable)
    if base is not None:
        return _allocation(name, base)
    if not hasattr(tensor, "untyped_storage") or tensor.device.type != "cpu":
        raise InvalidInput(f"{name} is neither a NumPy array nor a PyTorch tensor on the CPU")
    storage = tensor.untyped_storage()
    return Range(storage.data_ptr(), storage.data_ptr() + storage.nbytes(), name, True)


def memory_of(tensors: list[tuple[str, Any]]) -> list[Range]:
    """Tensors that overlap share one range."""
    ranges: list[Range] = []
    for new in sorted(_allocation(name, tensor) for name, tensor in tensors):
        if ranges and new.start < ranges[-1].end:
            old = ranges[-1]
            name, writable = f"{old.name} and {new.name}", old.writable or new.writable
            ranges[-1] = Range(old.start, max(old.end, new.end), name, writable)
        elif new.start < new.end:
            ranges.append(new)
    return ranges
