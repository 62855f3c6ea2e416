import contextlib
import ctypes
import json
import threading
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import coopref
from coopref.testing import assert_matches, assert_within_bound

RECORDINGS = Path(__file__).parents[1] / "recordings"
DTYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
}
CUBLAS = json.loads((RECORDINGS / "gemm/index.json").read_text())
HALVES = np.ones((4, 4), np.float16)


def recorded(name, type_name):
    return np.load(RECORDINGS / name).view(DTYPES[type_name])


class Foreign:
    """Another library's array, which only DLPack can read. NumPy exports its words."""

    def __init__(self, array, code, device=1):
        self.words, self.code, self.device = array.view(f"u{array.itemsize}"), code, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self):
        capsule = self.words.__dlpack__()
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )(capsule, b"dltensor")
        ctypes.c_uint8.from_address(pointer + 20).value = self.code  # DLTensor.dtype.code
        return capsule


@pytest.mark.parametrize("source", ["numpy", "raw bits", "dlpack"])
@pytest.mark.parametrize("entry", CUBLAS, ids=lambda entry: f"{entry['set']}/{entry['result']}")
def test_gives_the_bits_of_cublas(entry, source):
    operand, options = entry["types"][0], dict(entry["options"])
    a, b = (recorded(f"gemm/{entry['set']}/{name}.npy", operand) for name in "AB")
    b = np.asfortranarray(b)
    if source == "raw bits":
        a, b = a.view(f"u{a.itemsize}"), b.view(f"V{b.itemsize}")
        options["types"] = ",".join(entry["types"])
    elif source == "dlpack":
        a, b = (Foreign(x, {"f16": 2, "bf16": 4, "e4m3": 10}[operand]) for x in (a, b))
    expected = recorded(f"gemm/{entry['set']}/{entry['result']}", options.get("result_type", "f32"))

    d = coopref.gemm(a, b, profile=entry["profile"], **options)
    assert (d.dtype, d.shape, d.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())
    options.pop("result_type", None)
    assert_matches(expected, a, b, profile=entry["profile"], **options)
    assert_within_bound(expected, a, b, **options)


def test_takes_batches_c_and_an_instruction():
    a, b, c, d = (recorded(f"muladd/mma_tf32_tf32_f32_k4/{name}.npy", "f32") for name in "ABCD")
    got = coopref.gemm(a, b, c, profile="sm90", types="tf32,tf32,f32", path="mma", instruction_k=4)
    assert got.tobytes() == d.tobytes()


@pytest.mark.parametrize(
    "name",
    "float64 float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float6_e3m2fn float6_e2m3fn float4_e2m1fn "
    "int32 uint32 int16 uint16 int8 uint8 int4 uint4".split(),
)
def test_reads_each_dtype_as_numpy_does(name):
    values = np.array([[1, 2, 3 if name.startswith("u") else -3]]).astype(name)
    types = {"uint16": "u16,u16,u32", "uint32": "u32,u32,u32"}.get(name)  # or they may be raw bits
    d = coopref.gemm(values, np.ones((3, 1), name), profile="exact", types=types)
    assert d == values.astype(int).sum()


def test_takes_block_scales():
    ones = np.ones((1, 64), ml_dtypes.float8_e4m3fn)
    scales = np.array([[2, 8]], ml_dtypes.float8_e8m0fnu)
    d = coopref.gemm(
        ones, ones.T, profile="sm120", scaling="ue8m0/32", a_scales=scales, b_scales=scales.T
    )
    assert d == 32 * (4 + 64)
    other = np.ones((1, 2), ml_dtypes.float8_e4m3fn)
    with pytest.raises(coopref.InvalidInput, match=r"^a_scales holds e4m3"):
        coopref.gemm(
            ones, ones.T, profile="sm120", scaling="ue8m0/32", a_scales=other, b_scales=scales.T
        )


def test_takes_big_endian_arrays_and_raw_results():
    a, b = np.full((2, 3), 3, ">f2"), np.full((3, 2), 5, "f2")
    d = np.full((2, 2), 45)
    assert coopref.gemm(a, b, profile="sm90").tolist() == d.tolist()
    assert_matches(d.astype("f2").view("u2"), a, b, profile="sm90")
    assert_matches(d.astype(ml_dtypes.bfloat16).view("V2"), a, b, profile="sm90")
    with pytest.raises(AssertionError, match=r"^It is outside the error bound"):
        assert_within_bound(d.astype("f2") + 1, a, b)


def test_takes_empty_arrays():
    assert coopref.gemm(HALVES[:0], HALVES, profile="sm90").shape == (0, 4)
    assert not coopref.gemm(HALVES[:, :0], HALVES[:0], profile="sm90").any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": [[1.0]]}, "^a is a list"),
        ({"a": HALVES[0]}, "^A has shape"),
        ({"b": HALVES[:3]}, "^B has shape"),
        ({"c": np.ones((3, 3), np.float32)}, "^C has shape"),
        ({"b": HALVES.astype(np.int64)}, "^b has dtype int64"),
        ({"b": Foreign(HALVES, 2, device=2)}, "^b is not in the CPU's memory"),
        ({"b": Foreign(HALVES, 5)}, "^b has DLPack's type code 5"),
        ({"types": "bf16,f16,f32"}, "^A holds f16"),
        ({"b": HALVES.view("u2")}, "^B holds u16, which may be raw bits; add types"),
        ({"b": HALVES.astype("u1").view("V1")}, "^b holds raw bits; add types"),
        ({"types": "f16"}, "^types: "),
        ({"profile": "hopper"}, '^profile "hopper" is neither'),
        ({"profile": 90}, "^profile cannot be 90"),
        ({"result_type": "quarter"}, "^result_type: "),
        ({"result_type": "u32"}, "^result_type: f32 does not round to u32"),
        ({"a": np.full((4, 4), 8, "i1"), "types": "s4,s4,s32"}, "^A holds values beyond"),
        ({"result_type": np.float16}, "^result_type is a name"),
        ({"split_k_size": -1}, "^split_k_size cannot be -1"),
        ({"leftover_first": 0}, "^leftover_first must be above 0"),
        ({"split_k_reduction": "tree"}, "^split_k_reduction: .* not one of: compute-type"),
        ({"tf32_rounding": "nearest-even"}, "needs the types tf32,tf32,f32"),
        ({"beta": 2}, "^beta scales C, but there is none"),
        ({"bias": HALVES[0, :3]}, "^the bias has shape"),
        ({"bias": np.ones(4, np.int32)}, "^bias holds s32"),
        ({"scaling": "ue8m0/32"}, "^scaling, a_scales and b_scales"),
    ],
)
def test_names_the_argument_that_is_wrong(change, message):
    with pytest.raises(ValueError, match=message) as raised:
        coopref.gemm(**{"a": HALVES, "b": HALVES, "profile": "sm90"} | change)
    assert raised.type is coopref.InvalidInput


def test_refuses_what_the_profile_lacks_and_unknown_options():
    with pytest.raises(coopref.Unsupported, match=r"^profile sm90 has no form for --types f32,f16"):
        coopref.gemm(HALVES.astype(np.float32), HALVES, profile="sm90")
    with pytest.raises(TypeError, match="'split_k'"):
        coopref.gemm(HALVES, HALVES, profile="sm90", split_k=2)


def test_a_failure_explains():
    a, b = (recorded(f"gemm/f16_k4096/{name}.npy", "f16") for name in "AB")
    d = recorded("gemm/f16_k4096/D_split_k_size_1408.npy", "f32")
    with pytest.raises(AssertionError, match=r"(?s)elements differ.*--split-k-size 1408"):
        assert_matches(d, a, b, profile="sm90")
    with pytest.raises(AssertionError, match=r"Likely cause: .*transposed"):
        assert_within_bound(d.T, a, b)
    with pytest.raises(TypeError, match="'profile'"):
        assert_within_bound(d, a, b, profile="sm90")
    with pytest.raises(coopref.InvalidInput, match=r"^got has shape \[2, 8\]"):
        assert_matches(d.reshape(2, 8), a, b, profile="sm90")


def test_other_threads_run_meanwhile():
    a = np.ones((768, 768), np.float16)
    options = {"profile": "rdna4", "threads": 1}
    product = threading.Thread(target=coopref.gemm, args=(a, a), kwargs=options)
    product.start()
    clock, readings = time.pthread_getcpuclockid(product.ident), []
    with contextlib.suppress(OSError):  # the clock ends with its thread
        while product.is_alive():
            readings.append(time.clock_gettime(clock))
            time.sleep(0.001)
    product.join()
    # Under the GIL, this thread could not look while the other was in the midst of its work.
    assert any(0.3 < reading / readings[-1] < 0.7 for reading in readings)


def sparse_operands():
    """A keeps elements 1 and 2 of each group, and B has NaNs in some of the other rows."""
    random = np.random.default_rng(1)
    a, b = (random.normal(size=shape).astype(np.float16) for shape in [(2, 9, 160), (160, 20)])
    kept = np.isin(np.arange(160) % 4, [1, 2])
    a[..., ~kept] = 0
    b[::8] = np.nan
    return a, b, kept


@pytest.mark.parametrize("split", [None, 48])
def test_a_sparse_product_is_the_dense_one_of_its_kept_half(split):
    a, b, kept = sparse_operands()
    got = coopref.gemm(a, b, profile="sm90", sparse=True, split_k_size=split)
    half = coopref.gemm(a[..., kept], b[kept], profile="sm90", split_k_size=split and split // 2)
    assert np.isfinite(got).all()
    assert got.tobytes() == half.tobytes()
    assert_within_bound(got, a, b, sparse=True)
    if split:
        with pytest.raises(AssertionError, match="--sparse --split-k-size 48"):
            assert_matches(got, a, b, profile="sm90", sparse=True)


def test_a_sparse_product_refuses_what_no_instruction_takes():
    a, b, _ = sparse_operands()
    with pytest.raises(coopref.InvalidInput, match="would cut a sparse group of 4"):
        coopref.gemm(a, b, profile="sm90", sparse=True, split_k_size=6)
    with pytest.raises(coopref.Unsupported, match="no form for --types f16,f16,f32 --sparse"):
        coopref.gemm(a, b, profile="rdna3", sparse=True)
    a[0, 3, 8] = 1
    with pytest.raises(coopref.InvalidInput, match=r"A: in row 3, at most 2 .* from column 8"):
        coopref.gemm(a, b, profile="sm90", sparse=True)
