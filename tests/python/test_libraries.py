"""PyTorch's products on a Hopper GPU: `gemm` gives their bits, and `explain` finds out how."""

import json
import subprocess
import tarfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import coopref
from coopref import _command
from coopref.testing import assert_matches, assert_within_bound

ARCHIVE = Path(__file__).parents[1] / "recordings/library.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    CALLS = json.load(archive.extractfile("index.json"))
each_call = pytest.mark.parametrize("call", CALLS, ids=lambda call: call["set"])


@pytest.fixture(autouse=True)
def _among_the_recordings(tmp_path, monkeypatch):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    done = subprocess.run([_command.PATH, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return done


def explain(a, b, got, *flags, c=None):
    for name, array in {"a": a, "b": b, "got": got, "c": c}.items():
        if array is not None:
            np.save(name, array)
    done = run("explain", "a.npy", "b.npy", "got.npy", "--json", *flags)
    return json.loads(done.stdout) | {"code": done.returncode}


def arrays_of(name):
    return {file.stem: np.load(file) for file in Path(name).iterdir()}


@each_call
def test_gemm_gives_the_bits_and_the_bound_allows_them(call):
    x = arrays_of(call["set"])
    options = call["options"] | {"bias": x.get("bias")}
    d = coopref.gemm(x["A"], x["B"], x.get("C"), profile="sm90", **options)
    assert d.tobytes() == x["D"].tobytes()
    del options["result_type"]
    assert_matches(x["D"], x["A"], x["B"], x.get("C"), profile="sm90", **options)
    assert_within_bound(x["D"], x["A"], x["B"], x.get("C"), **options)


@each_call
def test_gemm_gives_the_bits_with_the_flags_that_explain_prints(call):
    a, b, c, d, bias = (Path(call["set"], f"{name}.npy") for name in [*"ABCD", "bias"])
    known = ("types", "result_type", "alpha", "beta")
    given = [f"--{k.replace('_', '-')}={v}" for k, v in call["options"].items() if k in known]
    given += ["-c", c] if c.exists() else []
    with_bias = ["--bias", bias] if bias.exists() else []
    flags = [*given, *with_bias, "--profile", "sm90", "--at", "1,2", "--json"]
    report = json.loads(run("explain", a, b, d, *flags).stdout)
    assert report["trace"]["result"] == report["trace"]["got"]
    assert report["matches"]
    for match in report["matches"]:
        operands = [a, b, c] if c.exists() else [a, b]
        run("gemm", *operands, *with_bias, "-o", "out.npy", *match["flags"].split())
        assert np.load("out.npy").tobytes() == np.load(d).tobytes()


def test_cancelling_operands_reveal_the_whole_order():
    x = arrays_of("linear_bf16_1171_1441_421_cancelling")
    report = explain(x["A"], x["B"], x["D"], "--types", "bf16,bf16,f32", "--profile", "sm90")
    assert (report["strength"], report["ambiguous"]) == ("strong", False)
    # The kernel's name has the instruction, and its grid had two parts.
    assert [match["flags"] for match in report["matches"]] == [
        "--profile sm90 --types bf16,bf16,f32 --instruction-k 8 --split-k-size 216"
        " --split-k-reduction in-place --leftover-first 32 --result-type bf16"
    ]


def test_data_that_every_order_gives_is_a_weak_match_for_the_simplest():
    a, b = np.random.default_rng(1).integers(-3, 4, (2, 40, 40)).astype(np.float16)
    report = explain(a, b, a @ b, "--types", "f16,f16,f32", "--profile", "sm90")
    assert (report["strength"], report["ambiguous"]) == ("weak", True)
    assert report["matches"][0]["flags"] == "--profile sm90 --types f16,f16,f32 --result-type f16"


def test_a_c_that_was_added_last_is_found_without_flags():
    x = {k: v.view(ml_dtypes.bfloat16) for k, v in arrays_of("addmm_bf16_1464_448_160").items()}
    with pytest.raises(AssertionError, match="f32 --epilogue round-first --beta 1 --result-type"):
        assert_matches(x["D"], x["A"], x["B"], x["C"], profile="exact")
    with pytest.raises(coopref.InvalidInput, match="after the product, set beta to 1"):
        coopref.gemm(x["A"], x["B"], x["C"], profile="sm90", types="bf16,bf16,f32")


def test_explain_says_when_it_has_tried_only_one_profile():
    x = {k: v.view(np.float32) for k, v in arrays_of("linear_tf32_64_64_64").items()}
    assert explain(x["A"], x["B"], x["D"])["matches"]
    said = run("explain", "a.npy", "b.npy", "got.npy", "--profile", "exact").stdout
    assert "under exact, the only profile that was tried" in said


def test_the_bound_of_explain_allows_for_tf32_but_for_no_more():
    x = {k: v.view(np.float32) for k, v in arrays_of("linear_tf32_64_64_64").items()}
    x["D"][3, 5] = np.nextafter(x["D"][3, 5], np.float32(0))
    report = explain(x["A"], x["B"], x["D"])
    assert (report["matches"], report["outside_bound"], report["code"]) == ([], 0, 0)
    with pytest.raises(AssertionError, match="taken as tf32"):
        assert_within_bound(x["D"], x["A"], x["B"])
    x["D"][3, 5] += 0.25
    report = explain(x["A"], x["B"], x["D"])
    assert (report["outside_bound"], report["first_outside"], report["code"]) == (1, [3, 5], 1)


def test_a_forgotten_bias_is_named():
    a, b = np.random.default_rng(1).normal(size=(2, 24, 24)).astype(np.float16)
    with pytest.raises(AssertionError, match="Likely cause: the bias was left out"):
        assert_within_bound(a @ b, a, b, bias=b[0])
