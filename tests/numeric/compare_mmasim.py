"""Compares `coopref gemm` with the MMA-Sim package, in bits and in speed.

pip install mmasim numpy
python tests/numeric/compare_mmasim.py build/bin/coopref
"""

import subprocess
import sys
import tempfile
import time

import numpy as np
import torch
from mmasim.amd.sim import MFMA
from mmasim.nv_ptx.sim import MMA, WGMMA, MMABlockScale, TCGen05MMA

TILES = 96
FIELDS = {  # exponent and fraction bits
    "f32": (8, 23),
    "tf32": (8, 23),
    "f16": (5, 10),
    "bf16": (8, 7),
    "e4m3": (4, 3),
    "e5m2": (5, 2),
    "e4m3fnuz": (4, 3),
    "e5m2fnuz": (5, 2),
    "e3m2": (3, 2),
    "e2m3": (2, 3),
    "e2m1": (2, 1),
}


def forms():
    """(profile, types, scaling or None, MMA-Sim's instruction)"""

    def mma(profile, arch, shape, a, b, d, kind=""):
        return profile, (a, b, d), None, MMA(arch, f"{shape}{kind}.{d}.{a}.{b}.{d}")

    for d in "f32", "f16":
        yield mma("sm70", "Volta", "m8n8k4", "f16", "f16", d)
        yield mma("sm75", "Turing", "m16n8k8", "f16", "f16", d)
        yield mma("sm80", "Ampere", "m16n8k16", "f16", "f16", d)
        yield mma("sm89", "Ada Lovelace", "m16n8k32", "e4m3", "e5m2", d)
        yield mma("sm90", "Hopper", "m16n8k16", "f16", "f16", d)
        yield "sm90-wgmma", ("e4m3", "e5m2", d), None, WGMMA("Hopper", f"m64n8k32.{d}.e4m3.e5m2")
        for a, b in ("e5m2", "e5m2"), ("e4m3", "e2m1"), ("e3m2", "e2m3"):
            yield mma("sm120", "RTX Blackwell", "m16n8k32", a, b, d, ".kind::f8f6f4")
            name = f"m64n8k32.kind::f8f6f4.{d}.{a}.{b}"
            yield "sm100-tcgen05", (a, b, d), None, TCGen05MMA("Blackwell", name)
    for profile, arch in ("sm80", "Ampere"), ("sm100", "Blackwell"), ("sm120", "RTX Blackwell"):
        yield mma(profile, arch, "m16n8k16", "bf16", "bf16", "f32")
        yield mma(profile, arch, "m16n8k8", "tf32", "tf32", "f32")
    for k, kind, size, a, b, scale in [
        (32, "mxf8f6f4", 32, "e4m3", "e5m2", "ue8m0"),
        (32, "mxf8f6f4", 32, "e3m2", "e2m1", "ue8m0"),
        (64, "mxf4", 32, "e2m1", "e2m1", "ue8m0"),
        (64, "mxf4nvf4", 16, "e2m1", "e2m1", "ue8m0"),
        (64, "mxf4nvf4", 16, "e2m1", "e2m1", "ue4m3"),
    ]:
        name = f"m16n8k{k}.kind::{kind}.block{size}.f32.{a}.{b}.f32.{scale}"
        yield "sm120", (a, b, "f32"), f"{scale}/{size}", MMABlockScale("RTX Blackwell", name)
    for profile, a, b, name in [
        ("cdna1", "f16", "f16", "16x16x16f16"),
        ("cdna1", "bf16", "bf16", "16x16x8bf16"),
        ("cdna1", "f32", "f32", "16x16x4f32"),
        ("cdna2", "f16", "f16", "16x16x16f16"),
        ("cdna2", "bf16", "bf16", "16x16x16bf16_1k"),
        ("cdna2", "bf16", "bf16", "32x32x4bf16"),
        ("cdna3", "f16", "f16", "16x16x16_f16"),
        ("cdna3", "bf16", "bf16", "16x16x16_bf16"),
        ("cdna3", "tf32", "tf32", "16x16x8_xf32"),
        ("cdna3", "e4m3fnuz", "e5m2fnuz", "16x16x32_fp8_bf8"),
    ]:
        yield profile, (a, b, "f32"), None, MFMA(profile.upper(), f"f32_{name}")


def hard_bits(random, name, rows, columns):
    """Tiles near one, of medium range, tiny, and of any bits; every other set is mostly zeros."""
    e, f = FIELDS[name]
    one, shape = 2 ** (e - 1) - 1, (rows, columns)
    ranges = [(one - 2, one + 2), (one - 12, one + 12), (0, one // 2), (0, 2**e)]
    tiles = []
    for tile in range(TILES):
        field = random.integers(*ranges[tile % 4], shape, endpoint=True).clip(0, 2**e - 1)
        code = field << f | random.integers(0, 2**f, shape)
        code *= random.random(shape) < (0.3 if tile % 8 >= 4 else 1)
        tiles.append(code | ((random.integers(0, 2, shape) << (e + f)) * (code != 0)))
    return np.array(tiles).astype(f"u{(e + f + 8) // 8}")


def scale_bits(random, scaling, rows, columns):
    one = 0x7F if scaling.startswith("ue8m0") else 0x38
    codes = random.integers(one - 12, one + 12, (TILES, rows, columns))
    codes[3::4] = random.integers(0, 256, codes[3::4].shape)
    return codes.astype("u1")


def tensor(bits, dtype):
    return torch.from_numpy(np.ascontiguousarray(bits).view("u1")).view(dtype)


def operand(op, bits, name, k_axis):
    """MMA-Sim takes e2m1 in bits 5 to 2 of a byte, or two to a byte where K is 64."""
    if name != "e2m1":
        return bits
    if op.k != 64:
        return bits << 2
    return bits.take(range(0, 64, 2), k_axis) << 4 | bits.take(range(1, 64, 2), k_axis)


def compare(coopref, folder, profile, types, scaling, op):
    random = np.random.default_rng(1)
    shapes = (op.m, op.k), (op.k, op.n), (op.m, op.n)
    arrays = [hard_bits(random, name, *shape) for name, shape in zip(types, shapes, strict=True)]
    dtypes = [op.a_type, op.b_type, op.c_type]
    flags = ["--profile", profile, "--types", ",".join(types), "--instruction-k", str(op.k)]
    files = [f"{folder}/{name}.npy" for name in ("a", "b", "c", "a_scales", "b_scales", "d")]
    if scaling:
        blocks = op.k // op.block_size
        arrays += [
            scale_bits(random, scaling, op.m, blocks),
            scale_bits(random, scaling, blocks, op.n),
        ]
        dtypes += [op.s_type, op.s_type]
        flags += ["--scaling", scaling, "--a-scales", files[3], "--b-scales", files[4]]
    for file, array in zip(files, arrays, strict=False):
        np.save(file, array)
    command = [coopref, "gemm", *files[:3], "-o", files[5], *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    ours = np.load(files[5])

    arrays[:2] = operand(op, arrays[0], types[0], 2), operand(op, arrays[1], types[1], 1)
    tiles = [
        op(*(tensor(x[i], t) for x, t in zip(arrays, dtypes, strict=True))) for i in range(TILES)
    ]
    theirs = torch.stack(tiles).numpy()
    both_nan = np.isnan(theirs) & np.isnan(ours.view(theirs.dtype))
    differ = (theirs.view(ours.dtype) != ours) & ~both_nan
    example = "".join(
        f"; at {at.tolist()} {ours[*at]:#x} here and {theirs.view(ours.dtype)[*at]:#x} there"
        for at in np.argwhere(differ)[:1]
    )
    print(profile, *flags[3:8], f": {differ.sum()} of {differ.size} differ{example}", flush=True)


def rate(op):
    a, b = torch.randn(op.m, op.k).half(), torch.randn(op.k, op.n).half()
    c = torch.randn(op.m, op.n)
    times = []
    for _ in range(30):
        start = time.thread_time()
        op(a, b, c)
        times.append(time.thread_time() - start)
    return op.m * op.n * op.k / min(times)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for form in forms():
            compare(sys.argv[1], scratch, *form)
    for instruction in (
        MMA("Hopper", "m16n8k16.f32.f16.f16.f32"),
        WGMMA("Hopper", "m64n256k16.f32.f16.f16"),
    ):
        print(
            f"MMA-Sim {instruction.shape_and_type}: {rate(instruction):.1e} multiply-adds a second"
        )
