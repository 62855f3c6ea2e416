import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import triton
import triton.language as tl
from tests.triton.kernels import KERNELS, launch_of
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

import coopref
import coopref.triton

DIGESTS = json.loads((Path(__file__).parents[1] / "recordings/triton.json").read_text())
# Triton takes a second or more to compile each. COOPREF_ALL_KERNELS=1 runs them all.
SAMPLE = ["tf32", "mma_2_warps", "tma_swizzle_64", "tma_persistent", "layer_norm", "spin_lock"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("name", KERNELS if os.environ.get("COOPREF_ALL_KERNELS") else SAMPLE)
def test_a_kernel_gives_the_bytes_of_an_h200(name):
    coopref.triton.activate("sm90")
    launch = launch_of(name)
    launch.run()
    assert launch.digest() == DIGESTS[name]


def test_sm80_runs_descriptors_as_pointers_and_sums_as_its_profile_says():
    coopref.triton.activate("sm80")
    launch = launch_of("tma_swizzle_32")
    launch.run()
    a, b, d = (boxes.array for boxes in launch.arguments[:3])
    coopref.testing.assert_matches(d, a, b.T, profile="sm80", types="f16,f16,f32")


@triton.jit
def copy(x, d, N: tl.constexpr):
    tl.store(d + tl.arange(0, N), tl.load(x + tl.arange(0, N)))


def test_a_breach_names_the_argument_and_the_line_and_spoils_no_later_launch():
    coopref.triton.activate("sm90")
    x = np.arange(128, dtype=np.int32)
    for _ in range(2):
        with pytest.raises(coopref.UndefinedBehavior, match=r"out-of-bounds") as caught:
            copy[(1,)](x, np.zeros(100, np.int32), 128)
        assert "test_triton.py:" in str(caught.value)
        assert "argument d" in str(caught.value)
    d = np.zeros_like(x)
    copy[(1,)](x, d=d, N=128)
    assert (d == x).all()


def test_views_of_one_array_share_its_memory():
    coopref.triton.activate("sm90")
    x = np.arange(256, dtype=np.int32)
    copy[(1,)](x[:128], x[128:], 128)
    assert (x == np.arange(256) % 128).all()


def test_every_configuration_of_an_autotuned_kernel_is_checked():
    coopref.triton.activate("sm90")
    configurations = [triton.Config({"N": 64}), triton.Config({"N": 128})]
    tuned = triton.autotune(configurations, [], reset_to_zero=["d"], restore_value=["x"])(copy)
    with pytest.raises(coopref.UndefinedBehavior):
        tuned[(1,)](np.zeros(128, np.int32), np.zeros(100, np.int32))


def test_a_kernel_cannot_write_a_read_only_array():
    coopref.triton.activate("sm90")
    constant = np.frombuffer(bytes(512), np.int32)
    with pytest.raises(coopref.UndefinedBehavior):
        copy[(1,)](np.ones(128, np.int32), constant, 128)
    assert not constant.any()


@gluon.jit
def copy_box(x, d, WAITS: gl.constexpr):
    box = gl.allocate_shared_memory(x.dtype, x.block_type.shape, x.layout)
    barrier = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(barrier, count=1)
    mbarrier.expect(barrier, x.block_type.nbytes)
    tma.async_copy_global_to_shared(x, [0, 0], barrier, box)
    if WAITS:
        mbarrier.wait(barrier, phase=0)
    tma.async_copy_shared_to_global(d, [0, 0], box)
    tma.store_wait(0)


def test_a_gluon_kernel_must_wait_for_its_copy():
    coopref.triton.activate("sm90")
    x, d = np.arange(1024, dtype=np.float32).reshape(32, 32), np.zeros((32, 32), np.float32)
    layout = gl.NVMMASharedLayout.get_default_for([32, 32], gl.float32)
    boxes = [TensorDescriptor.from_tensor(array, [32, 32], layout) for array in (x, d)]
    copy_box[(1,)](*boxes, True)
    assert (d == x).all()
    with pytest.raises(coopref.UndefinedBehavior, match="async-race"):
        copy_box[(1,)](*boxes, False)


def test_a_profile_needs_a_cuda_device():
    with pytest.raises(coopref.Unsupported, match="no CUDA device"):
        coopref.triton.activate("rdna3")


def test_the_pytest_option(tmp_path):
    (tmp_path / "test_target.py").write_text(
        "import triton\n"
        "def test_target(): assert triton.runtime.driver.active.get_current_target().arch == 89\n"
    )
    plugin = ["-p", "coopref._pytest_plugin"]  # which an installed package names itself
    command = [sys.executable, "-m", "pytest", *plugin, "--coopref", "sm89"]
    subprocess.run(command, cwd=tmp_path, check=True)
