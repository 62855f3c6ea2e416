"""Runs each mma.sp and wgmma.mma_async.sp of Hopper on whatever libcuda.so.1 the loader finds.

  sparse_products.py record DIGESTS [RESULTS.npz]   on a GPU
  sparse_products.py check DIGESTS [RESULTS.npz]    under `coopref emulate --profile sm90`

Registers and shared memory are filled with random elements, and D is stored as it lies in its
registers. So nothing here knows where an element or its metadata belongs.
"""

import ctypes
import hashlib
import itertools
import json
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

# The bits of the exponent and of the fraction. The unused bits of tf32 are random too.
FLOATS = {
    "f32": (8, 23),
    "tf32": (8, 23),
    "f16": (5, 10),
    "bf16": (8, 7),
    "e4m3": (4, 3),
    "e5m2": (5, 2),
}
STYLES = ["whole", "near-one", "medium", "buried", "tiny", "huge", "zeros", "specials"]
TILE = 8192  # bytes of shared memory for A, and again for B


def width(type: str) -> int:
    return 1 + sum(FLOATS[type]) if type in FLOATS else int(type[1:])


def floats(
    random: np.random.RandomState, type: str, style: str, count: int, sum: str
) -> np.ndarray:
    """The bits of an operand of a product whose accumulator is `sum`."""
    exponent_bits, fraction_bits = FLOATS[type]
    bias, top = 2 ** (exponent_bits - 1) - 1, 2**exponent_bits - 1

    def between(low: int, high: int) -> np.ndarray:
        return random.randint(low, high + 1, count, dtype=np.int64)

    fraction, exponent = between(0, 2**fraction_bits - 1), between(-1, 1)
    edge = 2 ** (FLOATS[sum][0] - 1) // 2
    if style == "whole":  # every sum is exact, so only the layout shows
        fraction, exponent = between(0, 1) << (fraction_bits - 1), between(1, 2)
    elif style == "medium":
        exponent = between(-7, 4)
    elif style == "buried":  # large products often cancel, and leave what was cut from the others
        is_large = between(0, 2) == 0
        fraction, exponent = fraction * ~is_large, np.where(is_large, 5, between(-9, -3))
    elif style == "tiny":
        exponent = between(-6, 1) - edge
    elif style == "huge":
        exponent = between(-4, 0) + edge - 1
    exponent = np.clip(exponent + bias, 0, top - 1)
    magnitude = exponent << fraction_bits | fraction
    if style == "zeros":
        magnitude *= between(0, 3) == 0
    elif style == "specials":
        infinity, nan = top << fraction_bits, 2 ** (exponent_bits + fraction_bits) - 1
        choice = between(0, 119)
        magnitude = np.select(
            [choice == 0, choice == 1, choice < 8], [infinity, nan, fraction], magnitude
        )
    return between(0, 1) << (exponent_bits + fraction_bits) | magnitude


def addends(random: np.random.RandomState, type: str, style: str, count: int) -> np.ndarray:
    if type == "s32":  # near the ends of the range, where .satfinite matters
        return random.randint(-1, 2, count) % 2 * 2**31 + random.randint(
            -(2**15), 2**15, count
        ) // 4 ** random.randint(0, 6, count)
    if style not in ("tiny", "huge"):
        return floats(random, type, style, count, type) * (random.randint(0, 4, count) != 0)
    exponent_bits, fraction_bits = FLOATS[type]
    small = random.randint(0, 4 << fraction_bits, count) * random.randint(0, 2, count)
    magnitude = small if style == "tiny" else ((2**exponent_bits - 1) << fraction_bits) - 1 - small
    return random.randint(0, 2, count) << (exponent_bits + fraction_bits) | magnitude


def words(elements: np.ndarray, bits: int) -> np.ndarray:
    fields = elements.reshape(-1, 32 // bits) & (2**bits - 1)
    return (fields << np.arange(0, 32, bits)).sum(axis=1).astype(np.uint32)


@cache
def operands(a: str, b: str, c: str, threads: int) -> list[np.ndarray]:
    """A, B, C and the metadata, a row for each trial. Those of odd trials may be out of order."""
    # The stream of RandomState is frozen, unlike that of NumPy's newer generators.
    random = np.random.RandomState(zlib.crc32(f"{a} {b} {c} {threads}".encode()))
    size = TILE // 4 if threads == 128 else 4 * threads
    styles = STYLES if a in FLOATS else STYLES[:2]

    def factor(type: str, style: str) -> np.ndarray:
        count = size * 32 // width(type)
        if type in FLOATS:
            return words(floats(random, type, style, count, c), width(type))
        return words(random.randint(0, 256, count), width(type))

    trials = []
    for style, is_odd in itertools.product(styles, [False, True]):
        pairs = (
            itertools.permutations(range(4), 2) if is_odd else itertools.combinations(range(4), 2)
        )
        valid = (
            [0b0100, 0b1110] if a == "tf32" else [second << 2 | first for first, second in pairs]
        )
        sums = words(addends(random, c, style, 12 * threads * 32 // width(c)), width(c))
        metadata = words(random.choice(valid, 16 * threads), 4)
        trials.append((factor(a, style), factor(b, style), sums, metadata))
    return [np.stack(operand) for operand in zip(*trials, strict=True)]


def vector(name: str, count: int) -> str:
    return "{" + ", ".join(f"{name}{i}" for i in range(count)) + "}"


@dataclass(frozen=True)
class Product:
    opcode: str
    a: str
    b: str
    c: str
    k: int
    selector: int = 0
    saturates: bool = False
    # The others are for wgmma.
    n: int = 8
    a_shared: bool = False
    swizzle: int = 0
    transposed: bool = False
    chained: bool = False  # it leaves C out, and a second one follows with -A and other metadata

    @property
    def threads(self) -> int:
        return 128 if self.opcode.startswith("wgmma") else 32

    @property
    def sums(self) -> int:
        return self.n * width(self.c) // 64

    @property
    def instruction(self) -> str:
        start = f"{self.opcode}.sync.aligned.m{self.threads // 2}n{self.n}k{self.k}"
        types = f"{'.satfinite' * self.saturates}.{self.c}.{self.a}.{self.b}"
        return start + types if self.threads == 128 else f"{start}.row.col{types}.{self.c}"

    @property
    def name(self) -> str:
        options = ["a_shared", "transposed", "chained"]
        return " ".join(
            [self.instruction.replace(".sync.aligned", "").replace(".row.col", "")]
            + [
                f"{key}={getattr(self, key)}"
                for key in ("selector", "swizzle")
                if getattr(self, key)
            ]
            + [key for key in options if getattr(self, key)]
        )

    def mma(self) -> str:
        count, d = self.k * width(self.a) // 128, vector("c", self.sums)
        a, b = vector("a", count), vector("b", count)
        return f"{self.instruction} {d}, {a}, {b}, {d}, e0, {self.selector};"

    def wgmma(self) -> str:
        leading, stride = (2048, 8 * self.swizzle) if self.swizzle else (128, 1024)
        mode = {0: 0, 128: 1, 64: 2, 32: 3}[self.swizzle]
        lines = ["mov.u32 s, tiles;", "mad.lo.u32 r, tid, 16, s;"]
        for (i, name), part in itertools.product(enumerate("ab"), range(4)):
            lines += [
                f"ld.global.v4.u32 {vector('b', 4)}, [at_{name} + {2048 * part}];",
                f"st.shared.v4.u32 [r + {i * TILE + 2048 * part}], {vector('b', 4)};",
            ]
        lines += [
            "fence.proxy.async; bar.sync 0;",
            "and.b32 s, s, 0x3ffff; shr.u32 s, s, 4; cvt.u64.u32 left, s;",
            f"or.b64 left, left, {leading >> 4 << 16 | stride >> 4 << 32 | mode << 62:#x};",
            f"add.u64 right, left, {TILE >> 4};",
            "wgmma.fence.sync.aligned;",
        ]
        for i in range(1 + self.chained):
            arguments = [vector("c", self.sums), "left" if self.a_shared else vector("a", 4)]
            arguments += ["right", f"e{i}", str(self.selector), str(i if self.chained else 1)]
            if self.a in FLOATS:
                arguments += [str(1 - 2 * i), "1"]
            if width(self.a) == 16:
                arguments += [str(int(self.transposed))] * (1 + self.a_shared)
            lines.append(f"{self.instruction} {', '.join(arguments)};")
        lines.append("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;")
        return "\n".join(lines)

    def ptx(self) -> str:
        lines = [
            ".version 8.5\n.target sm_90a\n.address_size 64",
            ".visible .entry product(" + ", ".join(f".param .u64 p_{x}" for x in "abced") + ") {",
            f".shared .align 1024 .b8 tiles[{2 * TILE}];" if self.threads == 128 else "",
            ".reg .b32 a<4>, b<4>, c<12>, e<2>, tid, trial, r, s;",
            ".reg .b64 at_a, at_b, at_c, at_e, at_d, left, right;",
            "mov.u32 tid, %tid.x; mov.u32 trial, %ctaid.x;",
        ]
        # Of mma.sp::ordered_metadata, only the even trials are valid.
        step = 2 if "ordered" in self.opcode else 1
        rows = [step * operand[0].nbytes for operand in self.operands()] + [
            4 * self.sums * self.threads
        ]
        for name, row, own in zip("abced", rows, [16, 16, 48, 8, 4 * self.sums], strict=True):
            lines += [
                f"ld.param.u64 at_{name}, [p_{name}]; cvta.to.global.u64 at_{name}, at_{name};",
                f"mad.wide.u32 at_{name}, trial, {row}, at_{name};",
                f"mad.wide.u32 at_{name}, tid, {own}, at_{name};",
            ]
        for name, count in zip("abce", [4, 4, self.sums, 2], strict=True):
            lines += [f"ld.global.u32 {name}{i}, [at_{name} + {4 * i}];" for i in range(count)]
        lines.append(self.wgmma() if self.threads == 128 else self.mma())
        lines += [f"st.global.u32 [at_d + {4 * i}], c{i};" for i in range(self.sums)]
        return "\n".join([*lines, "ret;", "}", ""])

    def operands(self) -> list[np.ndarray]:
        return operands(self.a, self.b, self.c, self.threads)


def products() -> Iterator[Product]:
    def mixed(pair: list[str], c: str) -> list[tuple[str, str, str]]:
        return [(a, b, c) for a in pair for b in pair]

    def with_selectors(product: Product) -> Iterator[Product]:
        bits = width(product.a)
        count = (1024 if bits >= 16 else 512) // (product.k * bits)
        for selector, saturates in itertools.product(range(count), range(1 + (product.c == "s32"))):
            yield replace(product, selector=selector, saturates=bool(saturates))

    wide = [
        ("f16", "f16", "f32"),
        ("bf16", "bf16", "f32"),
        ("f16", "f16", "f16"),
        ("tf32", "tf32", "f32"),
    ]
    fp8, bytes = ["e4m3", "e5m2"], mixed(["s8", "u8"], "s32")
    for a, b, c in wide + mixed(fp8, "f32") + bytes + mixed(["s4", "u4"], "s32"):
        for opcode, bits in itertools.product(["mma.sp", "mma.sp::ordered_metadata"], [256, 512]):
            if bits == 512 or a not in fp8:
                yield from with_selectors(Product(opcode, a, b, c, bits // width(a)))
    for a, b, c in wide + mixed(fp8, "f32") + mixed(fp8, "f16") + bytes:
        product = Product("wgmma.mma_async.sp", a, b, c, 512 // width(a))
        yield from with_selectors(product)
        yield replace(product, a_shared=True)
        if (a, b, c) not in [("f16", "f16", "f16"), ("e4m3", "e5m2", "f16")]:
            continue
        for swizzle, transposed in itertools.product([0, 32, 64, 128], range(width(a) // 8)):
            yield replace(
                product,
                n=16,
                a_shared=True,
                swizzle=swizzle,
                transposed=bool(transposed),
                chained=True,
            )


class Gpu:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if code := getattr(self.library, name)(*arguments):
            raise RuntimeError(f"{name} returned {code}")

    def run(self, product: Product) -> np.ndarray:
        module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), product.ptx().encode())
        self.call("cuModuleGetFunction", ctypes.byref(function), module, b"product")
        trials = len(product.operands()[0]) // (2 if "ordered" in product.opcode else 1)
        d = np.zeros((trials, product.threads, product.sums), np.uint32)
        addresses = []
        for array in [*product.operands(), d]:
            addresses.append(ctypes.c_uint64())
            size = ctypes.c_size_t(array.nbytes)
            self.call("cuMemAlloc_v2", ctypes.byref(addresses[-1]), size)
            self.call("cuMemcpyHtoD_v2", addresses[-1], array.ctypes, size)
        arguments = (ctypes.c_void_p * len(addresses))(*map(ctypes.addressof, addresses))
        self.call(
            "cuLaunchKernel",
            function,
            trials,
            1,
            1,
            product.threads,
            1,
            1,
            0,
            None,
            arguments,
            None,
        )
        self.call("cuMemcpyDtoH_v2", d.ctypes, addresses[-1], ctypes.c_size_t(d.nbytes))
        for address in addresses:
            self.call("cuMemFree_v2", address)
        self.call("cuModuleUnload", module)
        return d


def main(mode: str, path: str, results_path: str | None = None) -> None:
    gpu = Gpu()
    results = {product.name: gpu.run(product) for product in products()}
    if results_path:
        np.savez_compressed(results_path, **results)
    digests = {name: hashlib.sha256(d.tobytes()).hexdigest()[:16] for name, d in results.items()}
    if mode == "record":
        Path(path).write_text(json.dumps(digests, indent=2) + "\n")
    elif differing := digests.items() ^ json.loads(Path(path).read_text()).items():
        sys.exit("not as recorded:\n" + "\n".join(sorted({name for name, _ in differing})))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or sys.argv[1] not in ("record", "check"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
