"""Assertions on a kernel's result. A failure says what `coopref explain` would."""

from typing import Unpack

import ml_dtypes

from coopref import _core
from coopref._arguments import Array, Profile, as_numpy, is_opaque, to_host
from coopref._gemm import GemmOptions, problem

__all__ = ["assert_matches", "assert_within_bound"]
__tracebackhide__ = True  # pytest then shows the caller's line


def assert_matches(
    got: Array,
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    profile: Profile,
    **options: Unpack[GemmOptions],
) -> None:
    """Asserts that `got` has the bits of `coopref.gemm`, rounded to its own dtype."""
    if text := _core.gemm_mismatch(_result(got), *problem(a, b, c, profile, options)):
        raise AssertionError(text)


def assert_within_bound(
    got: Array, a: Array, b: Array, c: Array | None = None, **options: Unpack[GemmOptions]
) -> None:
    """Asserts that rounding, in any order of summation, can account for `got`."""
    if text := _core.bound_mismatch(_result(got), *problem(a, b, c, None, options)):
        raise AssertionError(text)


def _result(got: Array) -> _core.HostMatrix:
    got = as_numpy("got", got)
    # Of ml_dtypes' types, only one has 16 bits.
    is_bf16 = is_opaque(got) and got.itemsize == 2
    return to_host("got", got.view(ml_dtypes.bfloat16) if is_bf16 else got)
