"""Holds a GLSL kernel to Hopper's bits, without a GPU."""

from pathlib import Path

import numpy as np

import coopref
from coopref.testing import assert_matches


def test_tiled_gemm():
    a, b = np.random.default_rng(1).normal(size=(2, 64, 64)).astype(np.float16)
    shader = Path(__file__).parents[1] / "tiled_gemm.comp"
    buffers = {0: a, 1: b, 2: np.zeros((64, 64), np.float32)}
    sizes = {"N": 64, "K": 64}
    after = coopref.run_shader(shader, buffers, profile="sm90-vulkan", groups=(2, 2), push=sizes)
    assert_matches(after[2], a, b, profile="sm90-vulkan")
