"""Whole products."""

from typing import Any, TypedDict, Unpack

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from coopref import _core
from coopref._arguments import Array, Profile, as_numpy, configure, from_host, is_opaque, to_host

_SCALE_DTYPES = {"ue8m0": ml_dtypes.float8_e8m0fnu, "ue4m3": ml_dtypes.float8_e4m3fn}


class GemmOptions(TypedDict, total=False):
    """Each means what the flag of `coopref gemm` means."""

    types: str | None
    path: str | None
    instruction_k: int | None
    split_k_size: int | None
    promote_every: int | None
    scaling: str | None
    a_scales: Array | None
    b_scales: Array | None
    threads: int
    leftover_first: int | None
    split_k_reduction: str | None
    tf32_rounding: str | None
    alpha: float | None
    beta: float | None
    bias: Array | None
    epilogue: str | None
    sparse: bool


def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    profile: Profile,
    result_type: str | None = None,
    **options: Unpack[GemmOptions],
) -> NDArray[Any]:
    """Returns a @ b + c with the bits of the profile's matrix unit.

    Each array is a matrix or a batch of them. Their dtypes give the types, unless `types` does, as
    in "tf32,tf32,f32"; unsigned arrays are then raw bits. Without `c` or `types` the accumulator is
    f32, f64 or s32. A `result_type`, such as "bf16", rounds the result. With `alpha`, `beta` or
    `bias` the result is alpha * (a @ b) + beta * c + bias, and `c` may have the result's type.
    """
    if not isinstance(result_type, str | None):
        raise _core.InvalidInput(f"result_type is a name such as 'bf16', not {result_type!r}")
    return from_host(_core.gemm(*problem(a, b, c, profile, options), result_type))


def problem(
    a: Array, b: Array, c: Array | None, profile: Profile | None, options: GemmOptions
) -> tuple[_core.GemmOptions, _core.HostMatrix, _core.HostMatrix, _core.HostMatrix | None]:
    fields: dict[str, Any] = {**options}
    for name in ("a_scales", "b_scales"):
        if fields.get(name) is not None:
            scales = as_numpy(name, fields[name])
            scale_type = str(fields.get("scaling")).split("/")[0].lower()
            if scales.dtype.type is _SCALE_DTYPES.get(scale_type):
                scales = scales.view(np.uint8)
            fields[name] = to_host(name, scales)
    if fields.get("bias") is not None:
        fields["bias"] = to_host("bias", fields["bias"])
    settings = _core.GemmOptions()
    configure(settings, {"profile": profile}, {"profile"})
    configure(settings, fields, GemmOptions.__annotations__)

    def operand(name: str, array: Array) -> _core.HostMatrix:
        array = as_numpy(name, array)
        if is_opaque(array) and options.get("types") is None:
            raise _core.InvalidInput(f"{name} holds raw bits; add types, such as bf16,bf16,f32")
        return to_host(name, array)

    return settings, operand("a", a), operand("b", b), None if c is None else operand("c", c)
