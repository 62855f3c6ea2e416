"""Holds PyTorch's products and a Triton kernel to equal bits. It needs an H100 or an H200."""

import pytest
import torch
import triton
import triton.language as tl

from coopref.testing import assert_matches

M, N, K = 256, 192, 512


def operands(dtype):
    torch.manual_seed(1)
    # B is column-major, which fp8 needs.
    return torch.randn(M, K, device="cuda").to(dtype), torch.randn(N, K, device="cuda").to(dtype).T


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_matmul(dtype):
    a, b = operands(dtype)
    assert_matches((a @ b).cpu(), a.cpu(), b.cpu(), profile="sm90-wgmma")
    wide = torch.mm(a, b, out_dtype=torch.float32)
    assert_matches(wide.cpu(), a.cpu(), b.cpu(), profile="sm90-wgmma")


@pytest.mark.parametrize(("fast", "promote_every"), [(True, None), (False, 128)])
def test_fp8(fast, promote_every):
    a, b = operands(torch.float8_e4m3fn)
    one = torch.ones((), device="cuda")
    d = torch._scaled_mm(a, b, one, one, out_dtype=torch.float32, use_fast_accum=fast)
    assert_matches(d.cpu(), a.cpu(), b.cpu(), profile="sm90-wgmma", promote_every=promote_every)


@triton.jit
def matmul(a, b, d, N: tl.constexpr, K: tl.constexpr, TILE: tl.constexpr):
    steps = tl.arange(0, TILE)
    rows = (tl.program_id(0) * TILE + steps)[:, None]
    columns = (tl.program_id(1) * TILE + steps)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, K, TILE):
        left = tl.load(a + rows * K + k + steps[None, :])
        right = tl.load(b + columns * K + k + steps[:, None])
        total = tl.dot(left, right, total)
    tl.store(d + rows * N + columns, total)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float8_e4m3fn], ids=str)
def test_triton(dtype):
    a, b = operands(dtype)
    d = torch.empty(M, N, device="cuda")
    matmul[M // 64, N // 64](a, b, d, N, K, 64)
    assert_matches(d.cpu(), a.cpu(), b.cpu(), profile="sm90-wgmma")


def test_another_gpu_gives_other_bits():
    a, b = operands(torch.float16)
    d = torch.mm(a, b, out_dtype=torch.float32)
    with pytest.raises(AssertionError, match="--profile sm90 "):
        assert_matches(d.cpu(), a.cpu(), b.cpu(), profile="sm80")
