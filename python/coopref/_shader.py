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
    keep_going: bool
    find_non_finite: bool
    robust: bool
    max_steps: int
    threads: int


class ShaderResult[Binding](dict[Binding, NDArray[Any]]):
    """The buffers after a run, and what `keep_going` and `find_non_finite` have found."""

    errors: list[str]
    first_non_finite: str | None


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
) -> ShaderResult[Binding]:
    """Runs a GLSL or SPIR-V file, or the bytes of a module, and returns copies of its buffers.

    A buffer's key is its binding, or (set, binding). Specialization `constants` go by name or id,
    and `push` constants by name or as bytes. Raises UndefinedBehavior if the shader breaks a rule.
    """
    dispatch = _settings(profile, constants, options)
    _set_call(dispatch, groups, push)
    arrays = _bind(dispatch, buffers)
    result = _core.run_shader(_words(shader, defines, include_folders), dispatch)
    return _report(result, _take_copies(result, arrays))


class ShaderPipeline:
    """A shader that is compiled once, and then runs on the caller's arrays in place.

    The arguments are those of `run_shader`. Threads may dispatch it at once.
    """

    def __init__(
        self,
        shader: str | os.PathLike[str] | bytes,
        *,
        profile: Profile,
        constants: Mapping[Any, Value] | None = None,
        defines: Mapping[str, Value] | None = None,
        include_folders: Sequence[str | os.PathLike[str]] = (),
        **options: Unpack[ShaderOptions],
    ) -> None:
        settings = _settings(profile, constants, options)
        self._pipeline = _core.ShaderPipeline(_words(shader, defines, include_folders), settings)

    def dispatch[Binding: int | tuple[int, int]](
        self,
        buffers: Mapping[Binding, NDArray[Any]],
        *,
        groups: Sequence[int] = (1,),
        push: Mapping[str, Value] | bytes = b"",
    ) -> ShaderResult[Binding]:
        """Runs on contiguous NumPy arrays, which may overlap, and returns those same arrays."""
        call = _core.Dispatch()
        _set_call(call, groups, push)
        views = []
        for key, array in buffers.items():
            name = f"buffers[{key}]"
            if not (
                isinstance(array, np.ndarray) and array.flags.c_contiguous and array.dtype.isnative
            ):
                raise InvalidInput(
                    f"{name} must be a C-contiguous NumPy array of native byte order"
                )
            views.append((*_binding(key), bytes_of(name, array), array.flags.writeable))
        return _report(self._pipeline.dispatch(call, views), buffers)


def _settings(
    profile: Profile, constants: Mapping[Any, Value] | None, options: ShaderOptions
) -> _core.Dispatch:
    if (local_size := options.get("local_size")) is not None:
        options["local_size"] = _extents("local_size", local_size)
    fields = {"profile": profile, "constants": _texts("constants", constants or {})}
    dispatch = _core.Dispatch()
    configure(dispatch, fields, fields)
    configure(dispatch, options, ShaderOptions.__annotations__)
    return dispatch


def _set_call(
    dispatch: _core.Dispatch, groups: Sequence[int], push: Mapping[str, Value] | bytes
) -> None:
    fields: dict[str, object] = {"groups": _extents("groups", groups)}
    if isinstance(push, bytes):
        fields["push_bytes"] = list(push)
    else:
        fields["push_values"] = _texts("push", push)
    configure(dispatch, fields, fields)


def _bind[Binding](
    dispatch: _core.Dispatch, buffers: Mapping[Binding, Array]
) -> dict[Binding, NDArray[Any]]:
    arrays = {key: as_numpy(f"buffers[{key}]", array) for key, array in buffers.items()}
    for key, array in arrays.items():
        dispatch.bind(*_binding(key), bytes_of(f"buffers[{key}]", array))
    return arrays


def _take_copies[Binding](
    result: _core.DispatchResult, arrays: Mapping[Binding, NDArray[Any]]
) -> dict[Binding, NDArray[Any]]:
    return {
        key: result.take_bytes(index).view(array.dtype).reshape(array.shape)
        for index, (key, array) in enumerate(arrays.items())
    }


def _binding(key: object) -> tuple[int, int]:
    match key if isinstance(key, tuple) else (0, key):
        case (Integral() as set_number, Integral() as binding) if (
            0 <= int(set_number) | int(binding) < 2**32
        ):
            return int(set_number), int(binding)
    raise InvalidInput(f"buffers: {key!r} is neither a binding nor (set, binding)")


def _report[Binding](
    result: _core.DispatchResult, buffers: Mapping[Binding, NDArray[Any]]
) -> ShaderResult[Binding]:
    for text in [*result.warnings, *(f"inexact: {text}" for text in result.inexact)]:
        warnings.warn(text, stacklevel=3)
    report: ShaderResult[Binding] = ShaderResult(buffers)
    report.errors = result.errors
    report.first_non_finite = result.first_non_finite
    return report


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
    defines: Mapping[str, Value] | None,
    include_folders: Sequence[str | os.PathLike[str]],
) -> list[int]:
    # To the preprocessor, `true` is an unknown name, and so 0.
    texts = _texts("defines", defines or {}, booleans=("0", "1"))
    macros = [f"{name}={text}" for name, text in texts.items()]
    if isinstance(include_folders, str | os.PathLike):
        raise InvalidInput(f"include_folders must be a list, not {include_folders!r}")
    if not isinstance(shader, bytes):
        folders = [os.fspath(folder) for folder in include_folders]
        return _core.load_shader(os.fspath(shader), macros, folders)
    if len(shader) % 4 != 0:
        raise InvalidInput(f"shader has {len(shader)} bytes, which are no SPIR-V module")
    return memoryview(shader).cast("I").tolist()
