"""Runs Triton kernels on the CPU, with the bits of an NVIDIA GPU and with coopref's checks."""

import itertools
from collections.abc import Sequence

import triton

from coopref import _core
from coopref._arguments import Profile, configure
from coopref._triton_driver import Driver
from coopref._triton_tensors import accept_numpy_arrays

__all__ = ["activate"]

# Triton keeps its compiled kernels by the device's number.
_devices = itertools.count(1000)


def activate(
    profile: Profile = "sm90",
    *,
    allowed: Sequence[str] = (),
    checks: bool = True,
    max_steps: int = 4_000_000_000,
    threads: int = 0,
) -> None:
    """From now on, `kernel[grid](...)` runs on CPU tensors and NumPy arrays as on that GPU.

    A launch that breaks a rule raises UndefinedBehavior. The options are those of `run_shader`.
    """
    options = {
        "profile": profile,
        "allowed": allowed,
        "checks": checks,
        "max_steps": max_steps,
        "threads": threads,
        "keep_going": True,
    }
    settings = _core.Dispatch()
    configure(settings, options, options)
    triton.runtime.driver.set_active(Driver(settings, next(_devices)))
    accept_numpy_arrays()
