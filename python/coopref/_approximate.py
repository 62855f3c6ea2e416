"""A GPU's approximate functions."""

import os
from typing import Any, Literal

from numpy.typing import NDArray

from coopref import _core
from coopref._arguments import Array, Profile, from_host, to_host

type Function = Literal["rcp", "rsqrt", "sqrt", "ex2", "lg2", "sin", "cos", "tanh"]


def approximate(function: Function, x: Array, *, profile: Profile) -> NDArray[Any]:
    """Returns the function of each element, with the bits of the profile's function unit.

    The names are those of PTX, as in `ex2.approx.ftz.f32`. The result has the dtype of `x`.
    """
    return from_host(_core.approximate(os.fspath(profile), function, to_host("x", x)))
