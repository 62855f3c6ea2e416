"""Tensor-addressed loads and stores (SPV_NV_tensor_addressing)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coopref import _core
from coopref._arguments import Array, as_numpy, from_host, to_host
from coopref._core import InvalidInput

ClampMode = Literal["undefined", "constant", "clamp-to-edge", "repeat", "repeat-mirrored"]

_WORD = range(2**32)
_EXTENT = range(1, 4097)


def _check(name: str, values: Sequence[int] | None, count: int, allowed: range = _WORD) -> None:
    if values is None:
        return
    fits = np.shape(values) == (count,) and all(isinstance(x, Integral) for x in values)
    if not fits or any(int(x) not in allowed for x in values):
        raise InvalidInput(
            f"{name} must be {count} integers from {allowed[0]} to {allowed[-1]}, not {values!r}"
        )


def _rank(name: str, values: Sequence[int]) -> int:
    if np.ndim(values) != 1 or not 1 <= len(values) <= 5:
        raise InvalidInput(f"{name} must have 1 to 5 axes, not {values!r}")
    return len(values)


@dataclass(frozen=True)
class TensorLayout:
    """Where a tensor lies in memory, and which slice of it a matrix covers.

    Axis 0 is the outermost. By default the tensor is packed, and the slice is all of it.
    `clamp_value` is the bits that the mode "constant" loads.
    """

    dimension: Sequence[int]
    _: KW_ONLY
    stride: Sequence[int] | None = None
    offset: Sequence[int] | None = None
    span: Sequence[int] | None = None
    clamp_mode: ClampMode = "undefined"
    clamp_value: int = 0

    def __post_init__(self) -> None:
        rank = _rank("dimension", self.dimension)
        for name in ("dimension", "stride", "span"):
            _check(name, getattr(self, name), rank)
        _check("offset", self.offset, rank, range(-(2**31), 2**31))
        _check("clamp_value", [self.clamp_value], 1)
        if self.clamp_mode not in get_args(ClampMode):
            raise InvalidInput(f"clamp_mode {self.clamp_mode!r} is not in {get_args(ClampMode)}")


@dataclass(frozen=True)
class TensorView:
    """How a matrix is laid over a layout's slice.

    `permutation` lists the axes from the slowest to the fastest. Without a `dimension` they are
    those of the slice. `clip` is (row offset, row span, column offset, column span).
    """

    permutation: Sequence[int]
    _: KW_ONLY
    dimension: Sequence[int] | None = None
    stride: Sequence[int] | None = None
    clip: Sequence[int] | None = None

    def __post_init__(self) -> None:
        rank = _rank("permutation", self.permutation)
        for name in ("permutation", "dimension", "stride"):
            _check(name, getattr(self, name), rank)
        _check("clip", self.clip, 4)
        if sorted(self.permutation) != list(range(rank)):
            raise InvalidInput(f"permutation must name each axis once, not {self.permutation}")
        if self.stride is not None and self.dimension is None:
            raise InvalidInput("stride is for a view that has a dimension")


def load_tensor(
    tensor: Array,
    shape: tuple[int, int],
    layout: TensorLayout,
    view: TensorView | None = None,
    *,
    clipped: ArrayLike = 0,
) -> NDArray[Any]:
    """Returns the matrix of this shape that a load from the flattened `tensor` gives.

    Elements that the view clips come from `clipped`, a number or a matrix.
    """
    _check("shape", shape, 2, _EXTENT)
    tensor = as_numpy("tensor", tensor)
    if np.shape(clipped) not in ((), tuple(shape)):
        raise InvalidInput(f"clipped has shape {np.shape(clipped)}, but the matrix has {shape}")
    return _access(False, tensor, np.full(shape, clipped, tensor.dtype), layout, view)


def store_tensor(
    tensor: Array, matrix: Array, layout: TensorLayout, view: TensorView | None = None
) -> NDArray[Any]:
    """Returns a copy of `tensor` into which `matrix` is stored."""
    tensor, matrix = as_numpy("tensor", tensor), as_numpy("matrix", matrix)
    _check("the shape of matrix", matrix.shape, 2, _EXTENT)
    if matrix.dtype != tensor.dtype:
        raise InvalidInput(f"matrix has dtype {matrix.dtype}, but tensor has {tensor.dtype}")
    return _access(True, tensor, matrix, layout, view)


def _access(
    store: bool,
    tensor: NDArray[Any],
    matrix: NDArray[Any],
    layout: TensorLayout,
    view: TensorView | None,
) -> NDArray[Any]:
    offsets = [0] * len(layout.dimension) if layout.offset is None else layout.offset
    spans = layout.dimension if layout.span is None else layout.span
    slices = [int(x) % 2**32 for pair in zip(offsets, spans, strict=True) for x in pair]
    result = _core.access_tensor(
        store,
        to_host("tensor", tensor),
        to_host("matrix", matrix),
        layout.clamp_mode,
        [None, layout.dimension, layout.stride, slices, [layout.clamp_value]],
        view.permutation if view else [],
        [view.dimension, view.stride, view.clip] if view else [],
    )
    return from_host(result)
