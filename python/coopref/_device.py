"""Running cases, the conformance suite and shaders on a real device."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Unpack

from coopref import _command, _core, _shader
from coopref._arguments import Array, Profile, configure
from coopref._shader import ShaderOptions, ShaderResult, Value


class CaseResult(NamedTuple):
    """How a device's outputs compare with the emulator's. Verdicts are those of `coopref run`."""

    verdict: str
    detail: str


class DeviceUnderTest:
    """A device whose driver lives in another process, and so cannot crash or hang this one.

    Each argument means what the flag of its name means; `timeout` is in seconds. Raises Unsupported
    if there is no such device.
    """

    def __init__(
        self,
        device: str = "vulkan",
        *,
        profile: Profile | None = None,
        compiler: str | None = None,
        timeout: float = 30,
        validate: bool = False,
    ) -> None:
        folders = _command.environment()["XDG_DATA_DIRS"]
        # `env` itself would take a path with "=" for one more variable.
        script = 'export XDG_DATA_DIRS="$0" && exec "$@"'
        fields = {
            "device": device,
            "profile": profile,
            "compiler": compiler,
            "timeout": timeout,
            "validate": validate,
            "command": ["/bin/sh", "-c", script, folders, str(_command.PATH)],
        }
        options = _core.DeviceOptions()
        configure(options, fields, fields)
        self._device = _core.DeviceUnderTest(options)

    def description(self) -> str:
        """One line with its name, its driver and its profile."""
        return self._device.description()

    def run_case(self, text: str) -> CaseResult:
        """Takes the text of a case file."""
        return _result(self._device.run_case(text))

    def suite(self, version: int = 1) -> list[str]:
        """The names of the tests that this version of the suite has for the device."""
        return self._device.suite(version)

    def run_test(self, name: str) -> CaseResult:
        """Runs one test of the suite."""
        return _result(self._device.run_test(name))

    def run_shader[Binding: int | tuple[int, int]](
        self,
        shader: str | os.PathLike[str] | bytes,
        buffers: Mapping[Binding, Array],
        *,
        profile: Profile | None = None,
        groups: Sequence[int] = (1,),
        constants: Mapping[Any, Value] | None = None,
        push: Mapping[str, Value] | bytes = b"",
        defines: Mapping[str, Value] | None = None,
        include_folders: Sequence[str | os.PathLike[str]] = (),
        **options: Unpack[ShaderOptions],
    ) -> ShaderResult[Binding]:
        """As `coopref.run_shader`, but returns the buffers of a Vulkan device.

        The emulator runs first, by default with the device's profile, so undefined behaviour is
        raised and never reaches the driver. A crash or a timeout raises Error.
        """
        dispatch = _shader._settings(profile or "", constants, options)
        _shader._set_call(dispatch, groups, push)
        arrays = _shader._bind(dispatch, buffers)
        result = self._device.run_shader(_shader._words(shader, defines, include_folders), dispatch)
        return _shader._report(result, _shader._take_copies(result, arrays))


def _result(result: _core.CaseResult) -> CaseResult:
    return CaseResult(result.verdict, result.detail.decode(errors="replace"))
