"""Runs operations through ggml's Vulkan back end: ggml_jobs.py LIBRARY_FOLDER OUT_FOLDER [PREFIX].

Each job whose name has the prefix leaves its result as bytes. A real GPU made the recordings with
the same inputs. It needs nothing but Python and the libraries of conda-forge's llama.cpp.
"""

import ctypes
import random
import sys
from array import array
from collections.abc import Callable
from ctypes import c_bool, c_float, c_int64, c_size_t, c_void_p
from functools import partial
from pathlib import Path

Tensor = c_void_p
TYPES = {"f32": 0, "f16": 1, "q4_0": 2, "q4_K": 12, "i32": 26}

libraries, out = map(Path, sys.argv[1:3])
base, vulkan = (
    ctypes.CDLL(str(libraries / f"libggml-{name}.so.0"), ctypes.RTLD_GLOBAL)
    for name in ("base", "vulkan")
)


class Parameters(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("buffer", c_void_p), ("no_alloc", c_bool))


def call(name: str, *arguments: object, library: ctypes.CDLL = base) -> c_void_p:
    function = getattr(library, f"ggml_{name}")
    function.restype = c_void_p
    return c_void_p(function(*arguments))


class Graph:
    def __init__(self, seed: str) -> None:
        self.context = call("init", Parameters(1 << 22, None, True))
        self.random = random.Random(seed)
        self.inputs: list[tuple[Tensor, bytes]] = []
        self.stages: dict[str, Tensor] = {}

    def op(self, name: str, *arguments: object) -> Tensor:
        return call(name, self.context, *arguments)

    def empty(self, kind: str, *shape: int) -> Tensor:
        return self.op("new_tensor", TYPES[kind], len(shape), (c_int64 * len(shape))(*shape))

    def noise(self, kind: str, *shape: int, scale: float = 1) -> Tensor:
        x = self.empty(kind, *shape)
        count = call("nelements", x).value or 0
        values = array("f", ((self.random.random() * 2 - 1) * scale for _ in range(count)))
        data = ctypes.create_string_buffer(call("nbytes", x).value or 0)
        extents = map(c_int64, (0, count // shape[0], shape[0]))
        call("quantize_chunk", TYPES[kind], values.tobytes(), data, *extents, None)
        self.inputs.append((x, data.raw))
        return x

    def stage(self, name: str, x: Tensor) -> Tensor:
        """Saves a tensor on the way, which shows where a difference starts."""
        self.stages[f".{name}"] = x
        return x

    def compute(self, backend: c_void_p, result: Tensor, name: str) -> None:
        graph = self.op("new_graph")
        call("build_forward_expand", graph, result)
        buffer = self.op("backend_alloc_ctx_tensors", backend)
        for x, data in self.inputs:
            call("backend_tensor_set", x, data, c_int64(0), c_int64(len(data)))
        if base.ggml_backend_graph_compute(backend, graph):
            sys.exit(f"{name} failed")
        for suffix, x in {**self.stages, "": result}.items():
            got = ctypes.create_string_buffer(call("nbytes", x).value or 0)
            call("backend_tensor_get", x, got, c_int64(0), c_int64(len(got)))
            (out / f"{name}{suffix}.bin").write_bytes(got.raw)
        call("backend_buffer_free", buffer)


def product(kind: str, m: int, n: int, k: int, g: Graph) -> Tensor:
    return g.op("mul_mat", g.noise(kind, k, m), g.noise("f32", k, n))


def attend(g: Graph, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return g.op("flash_attn_ext", q, k, v, None, c_float(0.125), c_float(0), c_float(0))


def attention(g: Graph) -> Tensor:
    return attend(g, g.noise("f32", 64, 35, 2), *(g.noise("f16", 64, 128, 2) for _ in "kv"))


def decoder_layer(g: Graph) -> Tensor:
    """One of Llama's, for 32 tokens."""
    head, heads, tokens, hidden = 64, 4, 32, 512
    width = head * heads
    positions = g.empty("i32", tokens)
    g.inputs.append((positions, array("i", range(tokens)).tobytes()))

    def norm(x: Tensor) -> Tensor:
        return g.op("mul", g.op("rms_norm", x, c_float(1e-5)), g.noise("f32", width))

    def linear(x: Tensor, inputs: int = width, outputs: int = width) -> Tensor:
        return g.op("mul_mat", g.noise("q4_0", inputs, outputs, scale=0.25), x)

    def split(x: Tensor) -> Tensor:
        return g.op("reshape_3d", x, *map(c_int64, (head, heads, tokens)))

    x = g.noise("f32", width, tokens)
    normed = g.stage("1-norm", norm(x))
    q, k, v = (split(g.stage(f"2-{name}", linear(normed))) for name in "qkv")
    q = g.stage("3-rope-q", g.op("rope", q, positions, head, 0))
    k = g.stage("3-rope-k", g.op("rope", k, positions, head, 0))
    k, v = (g.op("cast", each, TYPES["f16"]) for each in (k, v))
    mixed = attend(g, *(g.op("permute", each, 0, 2, 1, 3) for each in (q, k, v)))
    mixed = g.op("reshape_2d", g.stage("4-attention", mixed), c_int64(width), c_int64(tokens))
    x = g.stage("5-residual", g.op("add", linear(mixed), x))
    normed = g.stage("6-norm", norm(x))
    gate, up = (g.stage(f"7-{name}", linear(normed, outputs=hidden)) for name in ("gate", "up"))
    gated = g.stage("8-swiglu", g.op("swiglu_split", gate, up))
    return g.op("add", linear(gated, inputs=hidden), x)


PRODUCTS = [
    ("f16", 96, 33, 256),
    ("f16", 65, 129, 77),
    ("f16", 32, 32, 4096),
    ("q4_0", 96, 33, 256),
    ("q4_K", 64, 20, 512),
]
JOBS: dict[str, Callable[[Graph], Tensor]] = {
    **{"_".join(map(str, ("product", *each))): partial(product, *each) for each in PRODUCTS},
    **{f"fused_vector_{kind}": partial(product, kind, 64, 1, 512) for kind in ("f16", "q4_0")},
    "fused_attention": attention,
    "fused_soft_max": lambda g: g.op("soft_max", g.noise("f32", 300, 8)),
    "fused_rms_norm": lambda g: g.op("rms_norm", g.noise("f32", 576, 8), c_float(1e-5)),
    "layer": decoder_layer,
}

out.mkdir(parents=True, exist_ok=True)
backend = call("backend_vk_init", c_size_t(0), library=vulkan)
for name, build in JOBS.items():
    if name.startswith("".join(sys.argv[3:])):
        graph = Graph(name)
        graph.compute(backend, build(graph), name)
