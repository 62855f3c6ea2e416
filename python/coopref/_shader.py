"""Running a Vulkan compute shader on the CPU."""

import os
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from coopref import _core
from coopref._arguments import Array, Profile, as_numpy, bytes_of, configure
from coopref._core import InvalidInput

type Value = bool | int | float | str


class ShaderOptions(TypedDict, total=False):
    """Each means what the flag of `coopref exec` means; `allowed` is `--allow`."""

    entry_point: str
    subgroup_size: int
    local_size: Sequence[int]
    allowed: Sequence[str]
    checks: bool
    robust: bool
    max_steps: int
    threads: int


def run_shader[Binding: int | tuple[int, int]](
    shader: str | os.PathLike[str] | bytes,
    buffers: Mapping[Binding, Array],
    *,
    profile: Profile,
    groups: Sequence[int] = (1,),
    constants: Mapping[Any, Value] | None = None,
    push: Mapping[str, Value] | bytes = b"",
    defines: Mapping[str, Value] | None = None,
    include_folders: Sequence[str | os.PathLike[str]] = (),
    **options: Unpack[ShaderOptions],
) -> dict[Binding, NDArray[Any]]:
    """Runs a GLSL or SPIR-V file, or the bytes of a module, and returns copies of its buffers.

    A buffer's key is its binding, or (set, binding). Specialization `constants` go by name or id,
    and `push` constants by name or as bytes. Raises UndefinedBehavior if the shader breaks a rule.
    """
    if (local_size := options.get("local_size")) is not None:
        options["local_size"] = _extents("local_size", local_size)
    fields: dict[str, object] = {
        "profile": profile,
        "groups": _extents("groups", groups),
        "constants": _texts("constants", constants or {}),
    }
    if isinstance(push, bytes):
        fields["push_bytes"] = list(push)
    else:
        fields["push_values"] = _texts("push", push)
    dispatch = _core.Dispatch()
    configure(dispatch, fields, fields)
    configure(dispatch, options, ShaderOptions.__annotations__)

    arrays = {key: as_numpy(f"buffers[{key}]", array) for key, array in buffers.items()}
    for key, array in arrays.items():
        match key if isinstance(key, tuple) else (0, key):
            case (Integral() as set_number, Integral() as binding) if (
                0 <= int(set_number) | int(binding) < 2**32
            ):
                dispatch.bind(int(set_number), int(binding), bytes_of(f"buffers[{key}]", array))
            case _:
                raise InvalidInput(f"buffers: {key!r} is neither a binding nor (set, binding)")

    # To the preprocessor, `true` is an unknown name, and so 0.
    texts = _texts("defines", defines or {}, booleans=("0", "1"))
    macros = [f"{name}={text}" for name, text in texts.items()]
    result = _core.run_shader(_words(shader, macros, include_folders), dispatch)
    for text in [*result.warnings, *(f"inexact: {text}" for text in result.inexact)]:
        warnings.warn(text, stacklevel=2)
    return {
        key: result.take_bytes(index).view(array.dtype).reshape(array.shape)
        for index, (key, array) in enumerate(arrays.items())
    }


def _extents(name: str, counts: Sequence[int]) -> tuple[int, ...]:
    if not isinstance(counts, Sequence) or not 1 <= len(counts) <= 3:
        raise InvalidInput(f"{name} must have 1 to 3 counts, not {counts!r}")
    return (*counts, 1, 1)[:3]


def _texts(
    name: str, values: Mapping[Any, Value], booleans: tuple[str, str] = ("false", "true")
) -> dict[str, str]:
    if not isinstance(values, Mapping):
        raise InvalidInput(f"{name} must map names to values, not be {values!r}")
    texts = {}
    for key, value in values.items():
        if not isinstance(value, int | float | str | np.generic):
            raise InvalidInput(f"{name}[{key!r}] cannot be {value!r}")
        texts[str(key)] = (
            booleans[bool(value)] if isinstance(value, bool | np.bool_) else str(value)
        )
    return texts


def _words(
    shader: str | os.PathLike[str] | bytes,
    defines: Sequence[str],
    include_folders: Sequence[str | os.PathLike[str]],
) -> list[int]:
    if isinstance(include_folders, str | os.PathLike):
        raise InvalidInput(f"include_folders must be a list, not {include_folders!r}")
    if not isinstance(shader, bytes):
        folders = [os.fspath(folder) for folder in include_folders]
        return _core.load_shader(os.fspath(shader), defines, folders)
    if len(shader) % 4 != 0:
        raise InvalidInput(f"shader has {len(shader)} bytes, which are no SPIR-V module")
    return memoryview(shader).cast("I").tolist()
