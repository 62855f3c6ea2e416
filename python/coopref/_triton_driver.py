"""A driver for Triton's own NVIDIA compiler, which hands the PTX to coopref in place of a GPU."""

import math
import struct
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.backends.nvidia.driver import TMA_DTYPE_DEVICE_TO_HOST, ty_to_cpp
from triton.runtime.cache import get_cache_manager

from coopref import _core
from coopref._triton_tensors import Tensor, memory_of

_WARP = 32
_FLOATS = {"fp16": np.float16, "bf16": ml_dtypes.bfloat16, "fp32": np.float32, "fp64": np.float64}


def _scalar(kind: str, value: Any) -> bytes:
    if kind in _FLOATS:
        return np.array(value, _FLOATS[kind]).tobytes()
    size = math.ceil(int(kind[1:]) / 8)
    return (int(value) % (1 << 8 * size)).to_bytes(size, "little")


class _Arguments:
    """Lays out a launch's arguments as Triton's compiler expects them."""

    def __init__(self, descriptors: Sequence[dict[str, Any]] | None) -> None:
        self.values: list[bytes] = []
        self.tensors: list[tuple[str, Any]] = []
        self._descriptors: Iterator[dict[str, Any]] = iter(descriptors or ())

    def add(self, name: str, kind: Any, value: Any) -> None:
        if isinstance(kind, tuple):
            for index, (item_kind, item) in enumerate(zip(kind, value, strict=True)):
                self.add(f"{name}[{index}]", item_kind, item)
        elif kind.startswith("*"):
            self.values.append(struct.pack("<Q", self._address(name, value)))
        elif kind.startswith("tensordesc"):
            self._add_descriptor(name, value)
        elif kind != "constexpr":
            self.values.append(_scalar(kind, value))

    def _address(self, name: str, tensor: Any) -> int:
        if tensor is None or isinstance(tensor, int):
            return tensor or 0
        self.tensors.append((name, tensor))
        return int(tensor.data_ptr())

    def _add_descriptor(self, name: str, descriptor: Any) -> None:
        address, pads_with_nan = self._address(name, descriptor.base), descriptor.padding == "nan"
        shape, strides = list(descriptor.shape), list(descriptor.strides)
        if layout := next(self._descriptors, None):
            self.values.append(
                _core.tensor_map(
                    address,
                    TMA_DTYPE_DEVICE_TO_HOST[layout["elem_type"]],
                    shape[::-1],
                    [stride * layout["elem_size"] for stride in strides[-2::-1]],
                    layout["block_size"][::-1],
                    layout["swizzle"],
                    pads_with_nan,
                )
            )
        else:  # before sm_90, the kernel computes the addresses itself
            self.values += [_scalar("i64", word) for word in (address, *shape, *strides)]
            self.values.append(_scalar("i1", pads_with_nan))
        self.values += [_scalar("i32", extent) for extent in shape]
        self.values += [_scalar("i64", stride) for stride in strides]

    def add_scratch(self, size: int, alignment: int) -> None:
        room = np.zeros(size + alignment, np.uint8)
        scratch = Tensor(room[-room.ctypes.data % alignment :]) if size else None
        self.add("Triton's scratch", "*u8", scratch)


class _Launcher:
    def __init__(self, settings: _core.Dispatch, source: Any, metadata: Any) -> None:
        self._signature, self._metadata = source.signature, metadata
        files = get_cache_manager(metadata.hash).get_group(f"{source.name[:150]}.json")
        with open(next(path for name, path in files.items() if name.endswith(".ptx"))) as file:
            self._kernel = _core.PtxKernel(file.read(), settings)

    def __call__(self, x: int, y: int, z: int, *rest: Any) -> None:
        _stream, _function, _packed, launch_metadata, on_enter, on_exit, *values = rest
        metadata = self._metadata
        grid = (x * metadata.num_ctas, y, z)
        if math.prod(grid) == 0:
            return
        if metadata.launch_cooperative_grid:
            raise _core.Unsupported("a cooperative launch is not offered")
        arguments = _Arguments(metadata.tensordesc_meta)
        for (name, kind), value in zip(self._signature.items(), values, strict=True):
            arguments.add(f"argument {name}", kind, value)
        blocks = math.prod(grid)
        arguments.add_scratch(blocks * metadata.global_scratch_size, metadata.global_scratch_align)
        arguments.add_scratch(
            blocks * metadata.profile_scratch_size, metadata.profile_scratch_align
        )

        if on_enter:
            on_enter(launch_metadata)
        result, printed = self._kernel.launch(
            grid,
            (_WARP * metadata.num_warps, 1, 1),
            (metadata.num_ctas, 1, 1) if metadata.num_ctas > 1 else None,
            metadata.shared,
            arguments.values,
            memory_of(arguments.tensors),
        )
        if on_exit:
            on_exit(launch_metadata)
        sys.stdout.write(printed.decode(errors="replace"))
        for warning in result.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=5)
        if result.errors:
            raise _core.UndefinedBehavior("\n".join(result.errors))


class Driver(DriverBase):  # type: ignore[misc]
    def __init__(self, settings: _core.Dispatch, device: int) -> None:
        self._settings, self._device = settings, device
        self._attributes = _core.cuda_attributes(settings.profile)
        self.utils = self

    @classmethod
    def is_active(cls) -> bool:
        return False  # or Triton might choose it unasked

    def launcher_cls(self, source: Any, metadata: Any) -> _Launcher:
        return _Launcher(self._settings, source, metadata)

    def load_binary(self, *_: Any) -> tuple[object, None, int, int, int]:
        """The module, the function, its registers and spills, and the most threads."""
        return self, None, 0, 0, self._attributes["MAX_THREADS_PER_BLOCK"]

    def get_device_properties(self, _device: int) -> dict[str, int]:
        names = {
            "max_shared_mem": "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
            "max_num_regs": "MAX_REGISTERS_PER_BLOCK",
            "multiprocessor_count": "MULTIPROCESSOR_COUNT",
            "warpSize": "WARP_SIZE",
            "sm_clock_rate": "CLOCK_RATE",
            "mem_clock_rate": "MEMORY_CLOCK_RATE",
            "mem_bus_width": "GLOBAL_MEMORY_BUS_WIDTH",
        }
        return {key: self._attributes.get(name, 0) for key, name in names.items()}

    def get_device_capability(self, _device: int | None = None) -> tuple[int, int]:
        attributes = self._attributes
        return attributes["COMPUTE_CAPABILITY_MAJOR"], attributes.get("COMPUTE_CAPABILITY_MINOR", 0)

    def get_current_target(self) -> GPUTarget:
        major, minor = self.get_device_capability()
        return GPUTarget("cuda", 10 * major + minor, _WARP)

    def get_current_device(self) -> int:
        return self._device

    def get_current_stream(self, _device: int) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def map_python_to_cpp_type(self, kind: str) -> Any:
        return ty_to_cpp(kind)

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """Each configuration runs once, and so is checked. They tie, so the first is chosen."""

        def run_once(launch: Callable[[], None], quantiles: Sequence[float]) -> list[float]:
            launch()
            return [1.0 for _ in quantiles]

        return run_once
