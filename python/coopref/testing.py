"""Assertions on a kernel's result. A failure says what `coopref explain` would."""

from typing import Unpack

from coopref import _core
from coopref._arguments import Array, to_host
from coopref._gemm import GemmOptions, problem

__all__ = ["assert_matches", "assert_within_bound"]
__tracebackhide__ = True  # pytest then shows the caller's line


def assert_matches(
    got: Array,
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    profile: str,
    **options: Unpack[GemmOptions],
) -> None:
    """Asserts that `got` has the bits of `coopref.gemm`, rounded to its own dtype."""
    if text := _core.gemm_mismatch(to_host("got", got), *problem(a, b, c, profile, options)):
        raise AssertionError(text)


def assert_within_bound(
    got: Array, a: Array, b: Array, c: Array | None = None, **options: Unpack[GemmOptions]
) -> None:
    """Asserts that rounding, in any order of summation, can account for `got`."""
    if text := _core.bound_mismatch(to_host("got", got), *problem(a, b, c, None, options)):
        raise AssertionError(text)
