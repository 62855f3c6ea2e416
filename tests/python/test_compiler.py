"""Shaders under sm90-vulkan give what a Hopper GPU's compiler made of the same expressions."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

import coopref

TESTS = Path(__file__).parents[1]
RECORDED = np.load(TESTS / "recordings/expressions.npz")
INDEX = json.loads(str(RECORDED["index"]))
MODES = {"DenormPreserve": 4459, "SignedZeroInfNanPreserve": 4461, "RoundingModeRTE": 4462}
HELPERS = {
    "twice": "(T x, T y, T z, T w) { P T p = x * y; P T r = max(p + z, p + w); return r; }",
    "kept": "(T x, T y, T z) { P T p = x * y; spare[N] = p; P T r = p + z; return r; }",
    "variable": "(T x, T y, T z) { P T t = x * y; P T s = t; s += z; return s; }",
    "late": "(T x, T y, T z, T w) { P T p = x * y, q = z * w, r = q + p; return r; }",
    "late2": "(T x, T y, T z, T w) { P T p = x * y, q = z * w, r = p + q; return r; }",
}
FIRST_LINE = 1000

# The profile has no formula for these, in some type or under some modes.
UNSPELT = re.compile(r"\ba(sin|cos|tan)h?\(|V4|smoothstep")
# The compiler gathers their constants or their factors, or takes their terms in another order.
REWRITTEN = {
    "(M2(x,y,z,w)*V2(a,b)).x",
    "T(1)/sqrt(abs(y))",
    "cross(V3(x,y,z),V3(a,b,c)).x",
    "exp(x*T(0.3))",
    "pow(T(10),x)",
    "pow(abs(x),T(2))",
    "pow(abs(x),T(3))",
    "reflect(V2(x,y),V2(a,b)).x",
    "smoothstep(T(-1),T(2),x)",
    "subgroupExclusiveAdd(x)",
    "subgroupInclusiveAdd(x)",
    "twice(x,y,z,w)",
    "x*y+z*x",
    "x/y/z",
}


def shader(run, expressions):
    half = run["width"] == 16
    lines = ["#version 460"]
    for name in (
        "EXT_shader_explicit_arithmetic_types",
        "EXT_shader_subgroup_extended_types_float16",
        "EXT_spirv_intrinsics",
        "KHR_shader_subgroup_arithmetic",
        "KHR_shader_subgroup_clustered",
    ):
        lines.append(f"#extension GL_{name} : require")
    lines += [f"#define V{n} {'f16' * half}vec{n}" for n in (2, 3, 4)]
    lines += [
        f"#define M2 {'f16' * half}mat2",
        f"#define T float{run['width']}_t",
        f"#define P {'precise' * run['precise']}",
        "#define N gl_GlobalInvocationID.x",
        "layout(local_size_x = 32) in;",
        "layout(binding = 0) readonly buffer In { T i[10][COUNT]; };",
        "layout(binding = 1) buffer Out { T spare[COUNT]; T o[][COUNT]; };",
    ]
    for mode, width in map(str.split, run["modes"]):
        number = MODES[mode]
        lines.append(f"spirv_execution_mode(capabilities = [{number + 5}], {number}, {width});")
    operands = ", ".join(f"{name} = i[{k}][N]" for k, name in enumerate("xyzwabcduv"))
    cases = []
    for k, expression in enumerate(expressions):
        place = f"#line {FIRST_LINE + k}"
        if (name := expression.split("(")[0]) in HELPERS:
            lines += [place, f"T {name}{HELPERS[name]}"]
        cases += [
            place,
            f"case {k}: {{ T {operands}; P T r = {expression}; o[{k}][N] = r; }} break;",
        ]
    return "\n".join([*lines, "void main() { switch (gl_WorkGroupID.y) {", *cases, "}}"])


@pytest.mark.parametrize("number", range(len(INDEX["runs"])))
def test_an_expression_has_the_gpus_bits_or_the_run_says_that_it_may_not(number, tmp_path):
    run = INDEX["runs"][number]
    expressions, floats = INDEX[run["expressions"]], f"float{run['width']}"
    inputs, expected = RECORDED[f"inputs{run['width']}"], RECORDED[f"outputs{number}"]
    count = inputs.shape[1]
    (tmp_path / "f.comp").write_text(shader(run, expressions).replace("COUNT", str(count)))
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        got = coopref.run_shader(
            tmp_path / "f.comp",
            {0: inputs, 1: np.zeros((len(expressions) + 1, count), inputs.dtype)},
            profile="sm90-vulkan",
            groups=(count // 32, len(expressions), 1),
            checks=False,
        )[1][1:]
    lines = re.findall(r"f\.comp:(\d+)", " ".join(str(warning.message) for warning in said))
    doubted = {expressions[int(line) - FIRST_LINE] for line in lines}

    same = (got == expected) | (np.isnan(got.view(floats)) & np.isnan(expected.view(floats)))
    unlike = {
        e: int((~row).sum()) for e, row in zip(expressions, same, strict=True) if not row.all()
    }
    assert {e: n for e, n in unlike.items() if e not in doubted} == {}
    assert {e: n for e, n in unlike.items() if e not in REWRITTEN and not UNSPELT.search(e)} == {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("width", [16, 32])
def test_products_of_whole_matrices_are_fused_as_on_the_gpu(width):
    recorded = np.load(TESTS / "recordings/matrix_sums.npz")
    expected = recorded[f"outputs{width}"]
    got = coopref.run_shader(
        TESTS / "python/matrix_sums.comp",
        {0: recorded[f"inputs{width}"], 1: np.zeros_like(expected)},
        profile="sm90-vulkan",
        groups=(len(expected), 1, 1),
        defines={"T": f"float{width}_t"},
    )[1]
    assert got.tobytes() == expected.tobytes()
