"""Prints the seconds of `gemm`, and of a Triton kernel for the same product in three ways."""

import os
import subprocess
import sys
import time
import timeit

import numpy as np
from tests.triton.kernels import WIDE, pointer_product
from triton.language import constexpr
from triton.runtime.interpreter import GridExecutor

import coopref.triton
from coopref._triton_tensors import Tensor

SIZE = 1024
launch = pointer_product(np.random.default_rng(1), tile=WIDE, size=(SIZE,) * 3, num_warps=8)
a, b, d = (array.reshape(SIZE, SIZE) for array in launch.arguments[:3])


def print_time(work):
    print(min(timeit.repeat(work, timer=time.thread_time, repeat=5, number=1)), flush=True)


if "TRITON_INTERPRET" in os.environ:
    # It would copy the tensors to the CPU and back, which takes PyTorch.
    GridExecutor._init_args_hst = lambda _, values, named: (values, named)
    GridExecutor._restore_args_dev = lambda *_: None
    launch.arguments[5] = constexpr(SIZE)  # with NumPy 2.5, it cannot loop up to an argument
    print_time(lambda: launch.run(Tensor))
else:
    print_time(lambda: coopref.gemm(a, b, profile="sm90-wgmma", threads=1))
    for checks in (False, True):
        coopref.triton.activate("sm90", checks=checks, threads=1)
        print_time(launch.run)
        coopref.testing.assert_matches(d, a, b, profile="sm90-wgmma")
    one_thread = {"TRITON_INTERPRET": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(sys.orig_argv, env=os.environ | one_thread, check=True)
