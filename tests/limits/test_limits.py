"""Each limit of docs/reference/limits.md is refused by name, in little time and memory."""

import json
import os
from pathlib import Path
from typing import Any

import pytest
from capped import SANITIZED, case, expect, ones, profile, shader, written

EXEC = ("exec", "--profile", "exact", "--bind", "0=zeros:u32:64")
GEMM = ("gemm", "--profile", "sm90", "--threads", "1", "-o", "d.npy")


@pytest.mark.parametrize(
    ("mebibytes", "command"),
    [
        (16384, (*GEMM, "big", "big")),
        (1280, ("run", "big")),
        (16, ("profiles", "big")),
        (16, (*EXEC, "big")),
        (16, ("suite", "--device", "emulator", "--baseline", "big")),
    ],
)
def test_sizes_of_files(mebibytes: int, command: tuple[str, ...]) -> None:
    os.truncate(written("big", ""), (mebibytes << 20) + 1)
    expect(2, f"big: it is larger than the limit of {mebibytes} MiB", *command)
    endless = ["/dev/zero" if word == "big" else word for word in command]
    expect(2, f"limit of {min(mebibytes, 256)} MiB for a stream", *endless)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 10**6, "deeper than 200 levels"),
        ("[" + "{}," * 10**6, "over 262144 values"),
        (json.dumps(dict.fromkeys(range(10**5))), "over 4096 keys"),
        (json.dumps({"k" * 257: 0}), "longer than 256 bytes"),
    ],
    ids=["depth", "values", "keys", "key"],
)
def test_json(text: str, cause: str) -> None:
    for command in ("run", "profiles"):
        expect(2, cause, command, written("big.json", text))


def loop(counter: str, count: Any, *body: dict[str, Any]) -> dict[str, Any]:
    return {"op": "loop", "counter": counter, "count": count, "body": body}


def launch(**values: int) -> dict[str, Any]:
    return {"launch": {"subgroup_size": 8} | values}


def matrix(shape: str) -> dict[str, Any]:
    return {"matrices": {"m0": {"type": f"u8 {shape} A subgroup"}}}


def shared(length: int) -> dict[str, Any]:
    array = {"storage": "shared", "scalar": "u8", "length": length}
    return {"arrays": {"a0": array}, "inputs": {}, "body": []}


RECORD = {"parameters": [], "body": 0, "record": {"scalar": "u8", "length": 65537}}


@pytest.mark.parametrize(
    ("changes", "code", "cause"),
    [
        (launch(workgroups=65536), 2, "1 to 65535 workgroups"),
        (launch(subgroups=129), 2, "1 to 1024 invocations"),
        (launch(subgroup_size=256), 2, "up to 128"),
        (shared(2**28 + 1), 2, "arrays exceed 268435456 bytes"),
        (matrix("4097x1"), 2, "from 1 to 4096"),
        (matrix("4096x4096") | launch(subgroups=128), 2, "matrices exceed 16777216 elements"),
        ({"functions": {"f0": RECORD}}, 2, "1 to 65536 scalars"),
        ({"body": [loop("i1024", 1)]}, 2, "below 1024"),
        ({"body": [loop("i0", 2**32 - 1)]}, 4, "more than 4000000000 steps"),
        ({"body": [loop("i0", 70000, loop("i1", 70000))]}, 4, "more than 4000000000 steps"),
        (shared(2**28) | launch(workgroups=65535), 4, "more than 4000000000 steps"),
    ],
)
def test_cases(changes: dict[str, Any], code: int, cause: str) -> None:
    expect(code, cause, "run", case(**changes))


def form(**changes: Any) -> dict[str, Any]:
    entry = {"path": "mma", "types": ["s8,s8,s32"], "shapes": ["8x8x8"], "summation": "sum"}
    return {"summations": {"sum": {"family": "exact"}}, "forms": [entry | changes]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            form(types=["s8,s8,s32"] * 1000, shapes=["8x8x8"] * 1000, invocations=[0] * 1000),
            "over 2048 forms",
        ),
        (form(shapes=["8x8x4097"]), "from 1 to 4096"),
        (form(invocations=[4097]), "at most 4096 invocations"),
        (form(path="m" * 65), "a path is up to 64"),
        ({"conversions": [{"evidence": "assumed"}] * 257}, "over 256 items"),
        ({"subgroup_sizes": [256]}, "from 1 to 128"),
        ({"summations": {"sum": {"family": "exact", "block": 65}}}, "from 1 to 64"),
    ],
)
def test_profiles(changes: dict[str, Any], cause: str) -> None:
    expect(2, cause, "profiles", profile(**changes))


def test_a_product_too_large_to_hold() -> None:
    tall, wide = ones("a.npy", 10**5, 1), ones("b.npy", 1, 10**5)
    expect(2, "the limit is 16 GiB", *GEMM, tall, wide)
    assert not Path("d.npy").exists()


@pytest.mark.skipif(SANITIZED, reason="it needs the cap on memory")
def test_memory_that_runs_out_within_the_limits() -> None:
    expect(5, "out of memory", *GEMM, ones("a.npy", 30000, 1), ones("b.npy", 1, 30000))


def accumulator(side: int) -> str:
    return f"coopmat<float, gl_ScopeSubgroup, {side}, {side}, gl_MatrixUseAccumulator>"


@pytest.mark.parametrize(
    ("body", "declarations", "invocations", "code", "cause"),
    [
        ("uint a[1 << 24]; a[x[0]] = 1;", "", 1, 4, "more than 1048576 scalars"),
        ("uint a[1 << 18]; a[x[0]] = 1;", "", 1024, 4, "over 2 GiB"),
        (f"{accumulator(2048)} m[1000]; m[0][0] = 1;", "", 32, 4, "over 2 GiB"),
        (f"{accumulator(4096)} m; m[0] = 1;", "", 32, 4, "a shape of 4096x4096"),
        ("s[0] = 1;", "shared uint s[1 << 28];", 1, 4, "1073741824 shared bytes"),
        ("a[0] = a[1];", "uint a[2]" + "[1]" * 255 + ";", 1, 4, "over 255 levels"),
    ],
)
def test_shaders(body: str, declarations: str, invocations: int, code: int, cause: str) -> None:
    expect(code, cause, *EXEC, shader(body, declarations, invocations))


def test_a_shader_that_never_ends() -> None:
    # Each round copies many registers, which must count.
    endless = shader("uint a[50000], b[50000]; while (x[0] == 0) a = b;")
    steps = 10**4 if SANITIZED else 10**6
    expect(3, f"still running after {steps} steps", *EXEC, endless, "--max-steps", steps)


def test_values_by_name_in_a_huge_block() -> None:
    huge = shader("", "layout(binding = 1) buffer In { uint first, rest[1 << 28]; };")
    expect(4, "at most 256 MiB", *EXEC, huge, "--bind", "1=values:first=1")


def test_includes() -> None:
    written("loop.glsl", '#include "loop.glsl"\n' * 2)
    expect(2, "deeper than 200 levels", *EXEC, shader("", '#include "loop.glsl"'))
    for level in range(40):
        written(f"{level}.glsl", f'#include "{level + 1}.glsl"\n' * 2)
    written("40.glsl", "\n")
    expect(2, "over 10000 files", *EXEC, shader("", '#include "0.glsl"'))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--bind", "1=zeros:f32:65536x65536"), "to 4 GiB"),
        (("--bind", "1=empty:u8:4294967295x4294967295x4294967295"), "to 4 GiB"),
        (("--groups", "65536,65536"), "2^32 or more workgroups"),
        (("--local-size", "4097"), "between 1 and 4096"),
        (("--subgroup-size", "128"), "up to 64"),
    ],
)
def test_flags_of_exec(flags: tuple[str, ...], cause: str) -> None:
    expect(2, cause, *EXEC, shader("", "layout(local_size_x_id = 0) in;"), *flags)


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--jobs", 1025, "from 1 to 1024"),
        ("--count", 2**62 + 1, f"from 1 to {2**62}"),
        ("--input-sets", 1001, "from 1 to 1000"),
        ("--time", "1e10", "is not a time"),
    ],
)
def test_flags_of_fuzz(flag: str, value: object, cause: str) -> None:
    expect(2, cause, "fuzz", "--device", "emulator", flag, value)


def test_a_long_pattern() -> None:
    skips = written("skips.txt", "(" * 1001)
    expect(2, "longer than 1000", "suite", "--device", "emulator", "--skips", skips)
