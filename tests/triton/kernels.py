"""Triton kernels with seeded inputs. `record.py` runs them on a GPU, and the tests on coopref."""

import hashlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import triton
import triton.language as tl
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from triton.language.extra import libdevice
from triton.tools.tensor_descriptor import TensorDescriptor

Random = np.random.Generator


@dataclass
class Boxes:
    """An array that a kernel gets as a tensor descriptor."""

    array: np.ndarray
    box: list[int]


@dataclass
class Launch:
    kernel: Any
    grid: tuple[int, ...]
    arguments: list[Any]
    outputs: list[np.ndarray]
    options: dict[str, Any] = field(default_factory=dict)

    def run(self, to_device: Callable[[np.ndarray], Any] = lambda array: array) -> Any:
        def prepared(value: Any) -> Any:
            if isinstance(value, Boxes):
                return TensorDescriptor.from_tensor(to_device(value.array), value.box)
            return to_device(value) if isinstance(value, np.ndarray) else value

        return self.kernel[self.grid](*map(prepared, self.arguments), **self.options)

    def digest(self) -> str:
        return hashlib.sha256(b"".join(array.tobytes() for array in self.outputs)).hexdigest()


def draw(random: Random, dtype: Any, *shape: int) -> np.ndarray:
    """Any integers, or floats within 2 of zero."""
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return (random.random(shape) * 4 - 2).astype(dtype)


# Products through pointers


@triton.jit
def product(
    a, b, d, m, n, k, a_row, a_column, b_row, b_column,
    M: tl.constexpr, N: tl.constexpr, K: tl.constexpr,
    PRECISION: tl.constexpr = None, IMPRECISE: tl.constexpr = None,
):  # fmt: skip
    rows = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    columns = tl.program_id(1) * N + tl.arange(0, N)[None, :]
    sums = tl.zeros((M, N), d.dtype.element_ty)
    for first in range(0, k, K):
        ks = first + tl.arange(0, K)
        x = tl.load(a + rows * a_row + ks[None, :] * a_column, (rows < m) & (ks[None, :] < k), 0.0)
        y = tl.load(
            b + ks[:, None] * b_row + columns * b_column, (ks[:, None] < k) & (columns < n), 0.0
        )
        sums = tl.dot(
            x, y, sums, PRECISION, max_num_imprecise_acc=IMPRECISE, out_dtype=d.dtype.element_ty
        )
    tl.store(d + rows * n + columns, sums, (rows < m) & (columns < n))


def pointer_product(
    random: Random,
    types: tuple[Any, Any, Any] = (np.float16, np.float16, np.float32),
    tile: tuple[int, int, int] = (64, 64, 32),
    size: tuple[int, int, int] = (112, 80, 208),
    transposed: str = "",
    **options: Any,
) -> Launch:
    m, n, k = size
    a, b, d = (
        draw(random, types[0], m * k),
        draw(random, types[1], k * n),
        np.zeros(m * n, types[2]),
    )
    strides = [
        *((1, m) if "a" in transposed else (k, 1)),
        *((1, k) if "b" in transposed else (n, 1)),
    ]
    grid = (triton.cdiv(m, tile[0]), triton.cdiv(n, tile[1]))
    return Launch(product, grid, [a, b, d, m, n, k, *strides, *tile], [d], options)


@triton.jit
def four_bit_product(a, packed, scales, d, k, N: tl.constexpr, K: tl.constexpr):
    rows, columns = tl.arange(0, 64)[:, None], tl.arange(0, N)[None, :]
    sums = tl.zeros((64, N), tl.float32)
    for first in range(0, k, K):
        ks = first + tl.arange(0, K)
        words = tl.load(packed + ks[:, None] // 8 * N + columns)
        weights = ((words >> ks[:, None] % 8 * 4) & 15) - 8
        scale = tl.load(scales + first // K * N + columns)
        sums = tl.dot(tl.load(a + rows * k + ks[None, :]), weights.to(tl.float16) * scale, sums)
    tl.store(d + rows * N + columns, sums.to(tl.float16))


def four_bit_weights(random: Random) -> Launch:
    a, packed = draw(random, np.float16, 64, 256), draw(random, np.int32, 32, 64)
    scales, d = draw(random, np.float16, 4, 64), np.zeros((64, 64), np.float16)
    return Launch(four_bit_product, (1,), [a, packed, scales, d, 256, 64, 64], [d])


@triton.jit
def split_product(a, b, d, k, K: tl.constexpr):
    side, ks = tl.arange(0, 64), tl.program_id(0) * K + tl.arange(0, K)
    x, y = (
        tl.load(a + side[:, None] * k + ks[None, :]),
        tl.load(b + ks[:, None] * 64 + side[None, :]),
    )
    tl.atomic_add(d + side[:, None] * 64 + side[None, :], tl.dot(x, y), sem="relaxed")


def split_k(random: Random) -> Launch:
    # Small integers, so that the order of the atomics cannot show.
    a, b = (random.integers(-8, 8, 64 * 256).astype(np.float16) for _ in range(2))
    d = np.zeros((64, 64), np.float32)
    return Launch(split_product, (4,), [a, b, d, 256, 64], [d])


@triton.jit
def causal_attention(q, k, v, d, scale, D: tl.constexpr):
    rows, depth = tl.program_id(0) * 64 + tl.arange(0, 64), tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + depth[None, :])
    top, total = tl.full((64,), -float("inf"), tl.float32), tl.zeros((64,), tl.float32)
    sums = tl.zeros((64, D), tl.float32)
    for first in range(0, tl.program_id(0) * 64 + 64, 32):
        keys = first + tl.arange(0, 32)
        scores = tl.dot(queries, tl.load(k + keys[None, :] * D + depth[:, None])) * scale
        scores = tl.where(rows[:, None] >= keys[None, :], scores, -1e6)
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
        top, total = new_top, total * decay + tl.sum(weights, 1)
        values = tl.load(v + keys[:, None] * D + depth[None, :])
        sums = tl.dot(weights.to(tl.bfloat16), values, sums * decay[:, None])
    tl.store(d + rows[:, None] * D + depth[None, :], (sums / total[:, None]).to(tl.bfloat16))


def attention(random: Random) -> Launch:
    q, k, v = (draw(random, bfloat16, 192, 64) for _ in range(3))
    d = np.zeros_like(q)
    return Launch(causal_attention, (3,), [q, k, v, d, 0.18, 64], [d])


# The tensor memory accelerator


@triton.jit
def box_product(a, b, d, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    row, column = tl.program_id(0) * M, tl.program_id(1) * N
    sums = tl.zeros((M, N), tl.float32)
    for first in range(0, k, K):
        sums = tl.dot(a.load([row, first]), b.load([column, first]).T, sums)
    d.store([row, column], sums.to(d.dtype))


def tma_product(
    random: Random, dtype: Any, tile: tuple[int, int, int], result: Any = np.float16, **options: Any
) -> Launch:
    (m, n, k), (rows, columns, depth) = (200, 136, 304), tile
    a, b, d = draw(random, dtype, m, k), draw(random, dtype, n, k), np.zeros((m, n), result)
    boxes = [Boxes(a, [rows, depth]), Boxes(b, [columns, depth]), Boxes(d, [rows, columns])]
    grid = (triton.cdiv(m, rows), triton.cdiv(n, columns))
    return Launch(box_product, grid, [*boxes, k, *tile], [d], options)


@triton.jit
def persistent_product(a, b, d, m, n, k):
    x = tl.make_tensor_descriptor(a, [m, k], [k, 1], [64, 32])
    y = tl.make_tensor_descriptor(b, [k, n], [n, 1], [32, 64])
    z = tl.make_tensor_descriptor(d, [m, n], [n, 1], [64, 64])
    across = tl.cdiv(n, 64)
    for tile in tl.range(tl.program_id(0), tl.cdiv(m, 64) * across, 2, flatten=True):
        row, column = tile // across * 64, tile % across * 64
        sums = tl.zeros((64, 64), tl.float32)
        for first in range(0, k, 32):
            sums = tl.dot(x.load([row, first]), y.load([first, column]), sums)
        z.store([row, column], sums.to(tl.bfloat16))


def persistent(random: Random) -> Launch:
    a, b = draw(random, bfloat16, 136, 160), draw(random, bfloat16, 160, 120)
    d = np.zeros((136, 120), bfloat16)
    return Launch(persistent_product, (2,), [a, b, d, 136, 120, 160], [d])


@triton.jit
def specialized_product(a, b, d, m, n, k):
    x = tl.make_tensor_descriptor(a, [m, k], [k, 1], [128, 64])
    y = tl.make_tensor_descriptor(b, [n, k], [k, 1], [128, 64])
    z = tl.make_tensor_descriptor(d, [m, n], [n, 1], [128, 128])
    row, sums = tl.program_id(0) * 128, tl.zeros((128, 128), tl.float32)
    for step in tl.range(tl.cdiv(k, 64), warp_specialize=True):
        sums = tl.dot(x.load([row, step * 64]), y.load([0, step * 64]).T, sums)
    z.store([row, 0], sums.to(tl.float16))


def specialized(random: Random) -> Launch:
    a, b = draw(random, np.float16, 200, 304), draw(random, np.float16, 120, 304)
    d = np.zeros((200, 120), np.float16)
    return Launch(specialized_product, (2,), [a, b, d, 200, 120, 304], [d])


@triton.jit
def padded_box(x, d):
    boxes = tl.make_tensor_descriptor(x, [3, 10, 24], [240, 24, 1], [2, 8, 16], "nan")
    box = boxes.load([tl.program_id(0) * 3 - 1, 5, 16])
    tl.store(d + tl.program_id(0) * 256 + tl.arange(0, 256), box.reshape(256))


def nan_padding(random: Random) -> Launch:
    d = np.zeros(512, np.float32)
    return Launch(padded_box, (2,), [draw(random, np.float32, 720), d], [d])


@triton.jit
def add_boxes(x, d):
    d.atomic_add([0, 0], x.load([tl.program_id(0) * 16, 0]))


def tma_reduction(random: Random) -> Launch:
    x, d = draw(random, np.int32, 80, 24), draw(random, np.int32, 12, 24)
    return Launch(add_boxes, (5,), [Boxes(x, [16, 32]), Boxes(d, [16, 32])], [d])


# Rows: reductions, sorts, scans and functions


@triton.jit
def layer_norm(x, d, n, N: tl.constexpr):
    inside, at = tl.arange(0, N) < n, tl.program_id(0) * n + tl.arange(0, N)
    values = tl.load(x + at, inside, 0.0).to(tl.float32)
    centred = tl.where(inside, values - tl.sum(values) / n, 0.0)
    tl.store(d + at, centred * tl.rsqrt(tl.sum(centred * centred) / n + 1e-5), inside)


@triton.jit
def extremes(x, d, n, N: tl.constexpr):
    at = tl.program_id(0) * n + tl.arange(0, N)
    values = tl.load(x + at, tl.arange(0, N) < n, 0).reshape(N // 32, 32)
    tl.store(d + tl.program_id(0) * n + tl.arange(0, 32), tl.argmax(values, 0))
    tl.store(d + tl.program_id(0) * n + 32 + tl.arange(0, N // 32), tl.min(values, 1))
    tl.store(d + tl.program_id(0) * n + n - 1, tl.xor_sum(values.reshape(N), 0))


@triton.jit
def sort(x, d, n, N: tl.constexpr):
    inside, at = tl.arange(0, N) < n, tl.program_id(0) * n + tl.arange(0, N)
    tl.store(d + at, tl.sort(tl.load(x + at, inside, -9), descending=True), inside)


@triton.jit
def running_sum(x, d, n, N: tl.constexpr):
    inside, at = tl.arange(0, N) < n, tl.program_id(0) * n + tl.arange(0, N)
    tl.store(d + at, tl.cumsum(tl.load(x + at, inside, 0), 0), inside)


@triton.jit
def compose(scale, offset, next_scale, next_offset):
    return scale * next_scale, offset * next_scale + next_offset


@triton.jit
def recurrence(x, d, n, N: tl.constexpr):
    inside, at = tl.arange(0, N) < n, tl.program_id(0) * n + tl.arange(0, N)
    values = tl.load(x + at, inside, 0.0)
    _, states = tl.associative_scan((tl.sigmoid(values), values), 0, compose, reverse=True)
    tl.store(d + at, states, inside)


@triton.jit
def functions(x, d, n, N: tl.constexpr):
    inside, at = tl.arange(0, N) < n, tl.program_id(0) * n + tl.arange(0, N)
    v = tl.load(x + at, inside, 1.0)
    wave = tl.sin(v * 1e6) + tl.cos(v) * tl.erf(v) + libdevice.tanh(v)
    tl.store(d + at, wave + tl.log(tl.abs(v)) / tl.sqrt(v + 2) + tl.exp(v), inside)


@triton.jit
def dropout(x, d, n, N: tl.constexpr):
    inside, at = tl.arange(0, N) < n, tl.program_id(0) * n + tl.arange(0, N)
    noisy = tl.load(x + at, inside) / 0.7 + tl.randn(5, at)
    tl.store(d + at, tl.where(tl.rand(7, at) > 0.3, noisy, 0.0), inside)


@triton.jit
def round_trips(x, d, n, N: tl.constexpr):
    inside, at = tl.arange(0, N) < n, tl.program_id(0) * n + tl.arange(0, N)
    v = tl.load(x + at, inside, 0.0) * 300
    small = v.to(tl.float8e4nv).to(tl.float16) + v.to(tl.float8e5).to(tl.float16)
    whole = v.to(tl.int32) // 7 + v.to(tl.int64) % 5
    tl.store(d + at, small.to(tl.bfloat16) * v.to(tl.bfloat16, "rtz") + whole, inside)


@triton.jit
def shuffle(x, d, n, N: tl.constexpr):
    inside, at = tl.arange(0, N) < n, tl.program_id(0) * n + tl.arange(0, N)
    values = tl.load(x + at, inside, 0)
    turned = values.reshape(N // 16, 16).T.reshape(N)
    tl.store(
        d + at, tl.gather(turned, values.to(tl.int32) & (N - 1), 0) + tl.flip(values, 0), inside
    )


def rows(random: Random, kernel: Any, dtype: Any, n: int = 500, **options: Any) -> Launch:
    d = np.zeros((3, n), dtype)
    arguments = [draw(random, dtype, 3, n), d, n, triton.next_power_of_2(n)]
    return Launch(kernel, (3,), arguments, [d], options)


# Atomics


@triton.jit
def tally(x, d, N: tl.constexpr):
    values, bins = tl.load(x + tl.program_id(0) * N + tl.arange(0, N)), tl.arange(0, 32)
    tl.atomic_add(d + bins, tl.histogram(values & 31, 32))
    tl.atomic_max(d + 32 + (values & 7), values)
    tl.atomic_xor(d + 40 + (values & 7), values, sem="relaxed")


def histogram(random: Random) -> Launch:
    d = np.zeros(48, np.int32)
    return Launch(tally, (6,), [draw(random, np.int32, 6, 256), d, 256], [d])


@triton.jit
def locked_sum(x, d, lock, N: tl.constexpr):
    values = tl.load(x + tl.program_id(0) * N + tl.arange(0, N))
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(d + tl.arange(0, N), tl.load(d + tl.arange(0, N)) + values)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


def spin_lock(random: Random) -> Launch:
    d = np.zeros(256, np.int64)
    arguments = [draw(random, np.int64, 6, 256), d, np.zeros(1, np.int32), 256]
    return Launch(locked_sum, (6,), arguments, [d])


F32, S8 = (np.float32,) * 3, (np.int8, np.int8, np.int32)
BF16, FP8 = (bfloat16, bfloat16, np.float32), (float8_e4m3fn, float8_e5m2, np.float32)
DEEP, WIDE = (64, 64, 64), (128, 128, 64)

KERNELS: dict[str, Callable[[Random], Launch]] = {
    "tf32": partial(pointer_product, types=F32, transposed="b"),
    "tf32x3": partial(pointer_product, types=F32, PRECISION="tf32x3"),
    "f32_fma": partial(pointer_product, types=F32, tile=(32, 32, 16), PRECISION="ieee"),
    "f64": partial(pointer_product, types=(np.float64,) * 3, tile=(32, 32, 16)),
    "bf16_8_warps": partial(pointer_product, types=BF16, tile=WIDE, num_warps=8),
    "fp8_mixed": partial(pointer_product, types=FP8, tile=DEEP, transposed="b"),
    "fp8_promoted": partial(pointer_product, types=FP8, tile=DEEP, transposed="b", IMPRECISE=32),
    "e5m2_row_major": partial(pointer_product, types=(float8_e5m2, *FP8[1:]), tile=DEEP),
    "s8": partial(pointer_product, types=S8, tile=(64, 64, 128), transposed="b"),
    "s8_1_warp": partial(pointer_product, types=S8, tile=(16, 32, 32), num_warps=1),
    "f16_sums": partial(pointer_product, types=(np.float16,) * 3),
    "a_transposed": partial(pointer_product, transposed="a", num_stages=2),
    "both_transposed": partial(pointer_product, transposed="ab", tile=(128, 32, 64)),
    "swizzle_32": partial(pointer_product, tile=(64, 16, 16), num_stages=5),
    "1_stage": partial(pointer_product, num_stages=1),
    "mma_2_warps": partial(pointer_product, types=BF16, tile=(32, 32, 32), num_warps=2),
    "16_warps": partial(pointer_product, tile=(256, 64, 32), num_warps=16, num_stages=4),
    "unaligned": partial(pointer_product, size=(67, 45, 99)),
    "cluster": partial(pointer_product, tile=WIDE, num_ctas=2),
    "four_bit_weights": four_bit_weights,
    "split_k": split_k,
    "causal_attention": attention,
    "tma_swizzle_32": partial(tma_product, dtype=np.float16, tile=(64, 16, 16)),
    "tma_swizzle_64": partial(tma_product, dtype=bfloat16, tile=(64, 32, 32), num_stages=4),
    "tma_tf32": partial(tma_product, dtype=np.float32, tile=(64, 64, 32), result=np.float32),
    "tma_e4m3": partial(tma_product, dtype=float8_e4m3fn, tile=(128, 64, 128), num_warps=8),
    "tma_cluster": partial(tma_product, dtype=np.float16, tile=WIDE, num_ctas=2),
    "tma_specialized": specialized,
    "tma_persistent": persistent,
    "tma_nan_padding": nan_padding,
    "tma_reduction": tma_reduction,
    "layer_norm": partial(rows, kernel=layer_norm, dtype=bfloat16, n=2000, num_warps=8),
    "extremes": partial(rows, kernel=extremes, dtype=np.int32),
    "sort_f32": partial(rows, kernel=sort, dtype=np.float32),
    "sort_s16": partial(rows, kernel=sort, dtype=np.int16, n=128, num_warps=1),
    "running_sum_f32": partial(rows, kernel=running_sum, dtype=np.float32, n=1000),
    "running_sum_s64": partial(rows, kernel=running_sum, dtype=np.int64),
    "recurrence": partial(rows, kernel=recurrence, dtype=np.float32),
    "functions": partial(rows, kernel=functions, dtype=np.float32),
    "dropout": partial(rows, kernel=dropout, dtype=np.float32),
    "round_trips": partial(rows, kernel=round_trips, dtype=np.float32),
    "shuffle": partial(rows, kernel=shuffle, dtype=np.int16),
    "histogram": histogram,
    "spin_lock": spin_lock,
}


def launch_of(name: str) -> Launch:
    return KERNELS[name](np.random.default_rng(zlib.crc32(name.encode())))
