from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

__version__: str

class Error(Exception): ...
class InvalidInput(Error, ValueError): ...
class UndefinedBehavior(Error): ...
class Unsupported(Error): ...

class HostMatrix:
    type: str
    shape: list[int]
    def __init__(self, type: str, shape: Sequence[int], data: NDArray[np.uint8], /) -> None: ...
    def take_bytes(self) -> NDArray[np.uint8]: ...

class GemmOptions: ...

class Dispatch:
    profile: str
    def bind(self, set: int, binding: int, data: NDArray[np.uint8], /) -> None: ...

class DispatchResult:
    errors: list[str]
    first_non_finite: str | None
    warnings: list[str]
    inexact: list[str]
    def take_bytes(self, index: int, /) -> NDArray[np.uint8]: ...

class ShaderPipeline:
    def __init__(self, spirv: Sequence[int], settings: Dispatch, /) -> None: ...
    def dispatch(
        self, call: Dispatch, buffers: Sequence[tuple[int, int, NDArray[np.uint8], bool]], /
    ) -> DispatchResult: ...

class PtxKernel:
    def __init__(self, text: str, settings: Dispatch, /) -> None: ...
    def launch(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        cluster: Sequence[int] | None,
        shared_bytes: int,
        arguments: Sequence[bytes],
        memory: Sequence[tuple[int, int, str, bool]],
        /,
    ) -> tuple[DispatchResult, bytes]: ...

def tensor_map(
    address: int,
    element: int,
    extents: Sequence[int],
    strides: Sequence[int],
    box: Sequence[int],
    swizzle: int,
    fills_with_nan: bool,
    /,
) -> bytes: ...
def cuda_attributes(profile: str, /) -> dict[str, int]: ...
def gemm(
    options: GemmOptions, a: HostMatrix, b: HostMatrix, c: HostMatrix | None, result: str | None, /
) -> HostMatrix: ...
def gemm_mismatch(
    got: HostMatrix, options: GemmOptions, a: HostMatrix, b: HostMatrix, c: HostMatrix | None, /
) -> str | None: ...
def bound_mismatch(
    got: HostMatrix, options: GemmOptions, a: HostMatrix, b: HostMatrix, c: HostMatrix | None, /
) -> str | None: ...
def approximate(profile: str, function: str, x: HostMatrix, /) -> HostMatrix: ...
def access_tensor(
    store: bool,
    tensor: HostMatrix,
    matrix: HostMatrix,
    clamp_mode: str,
    layout: Sequence[Sequence[int] | None],
    permutation: Sequence[int],
    view: Sequence[Sequence[int] | None],
    /,
) -> HostMatrix: ...
def load_shader(path: str, defines: Sequence[str], folders: Sequence[str], /) -> list[int]: ...
def run_shader(spirv: Sequence[int], dispatch: Dispatch, /) -> DispatchResult: ...
def view_dlpack(capsule: object, /) -> tuple[int, NDArray[Any]]: ...
