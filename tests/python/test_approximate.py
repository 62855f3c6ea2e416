import io
import tarfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import coopref

FUNCTIONS = ["rcp", "rsqrt", "sqrt", "ex2", "lg2", "sin", "cos", "tanh"]


def recorded(name):
    with tarfile.open(Path(__file__).parents[1] / "recordings/functions.tar.xz") as archive:
        return np.load(io.BytesIO(archive.extractfile(name).read()))


def test_each_function_has_the_recorded_bits_and_the_shape_of_its_input():
    x, *outputs = recorded("samples.npy").reshape(-1, 128, 128)
    for function, expected in zip(FUNCTIONS, outputs, strict=True):
        got = coopref.approximate(function, x.view(np.float32).T, profile="sm90")
        np.testing.assert_array_equal(got.view(np.uint32), expected.T)


def test_bf16_keeps_its_dtype():
    x = np.arange(1 << 16, dtype=np.uint16).view(ml_dtypes.bfloat16)
    got = coopref.approximate("tanh", x, profile="sm90")
    assert got.dtype == x.dtype
    np.testing.assert_array_equal(got.view(np.uint16), recorded("narrow.npy")[3])


def test_what_is_not_offered_is_named():
    with pytest.raises(coopref.InvalidInput, match='function: "exp" is not one of: rcp'):
        coopref.approximate("exp", np.ones(1, np.float32), profile="sm90")
    with pytest.raises(coopref.Unsupported, match="no rcp of f64"):
        coopref.approximate("rcp", np.ones(1), profile="sm90")
