"""Files and names as users have them give the clean result, or a message with the cause."""

import json
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from coopref import _command

TESTS = Path(__file__).parent.parent
A = np.arange(-6, 9).reshape(3, 5)
B = np.arange(10).reshape(5, 2) % 4


@pytest.fixture(autouse=True)
def _in_an_awkward_folder(tmp_path, monkeypatch):
    folder = tmp_path / "Größe der 行列"
    folder.mkdir()
    monkeypatch.chdir(folder)


def coopref(*arguments):
    command = [_command.PATH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def save(name, array, version=None):
    with open(name, "wb") as file:
        np.lib.format.write_array(file, array, version)
    return Path(name).resolve()


def product(a, b, *flags, version=None):
    a, b = save("a.npy", a, version), save("b.npy", b, version)
    done = coopref("gemm", a, b, "-o", "d é.npy", *(flags or ("--profile", "sm90")))
    assert done.returncode == 0, done.stderr
    return np.load("d é.npy")


def refusal(*arguments):
    done = coopref(*arguments)
    assert done.returncode == 2
    return done.stderr


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f2", ">f2"])
def test_npy_of_any_version_order_and_endianness(version, order, dtype):
    a, b = (x.astype(dtype, order=order) for x in (A, B))
    assert product(a, b, version=version).tolist() == (A @ B).tolist()


@pytest.mark.parametrize(("m", "k"), [(0, 5), (3, 0)])
def test_an_array_without_elements(m, k):
    d = product(np.ones((m, k), "f2"), np.ones((k, 2), "f2"))
    assert d.shape == (m, 2)
    assert not d.any()


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_arrays_and_names_of_ml_dtypes(name):
    a, b = (x.astype(getattr(ml_dtypes, name)) for x in (A, B))
    d = product(a, b, "--profile", "sm90", "--types", f"{name},{name},float32")
    assert d.tolist() == (A @ B).tolist()


@pytest.mark.parametrize(
    ("profile", "types"),
    [("SM90", "F16,F16,F32"), ("sm_90", "fp16, half, float"), ("sm90_wgmma", "float16,FP16,fp32")],
)
def test_names_in_common_spellings(profile, types):
    d = product(A.astype("f2"), B.astype("f2"), "--profile", profile, "--types", types)
    assert d.tolist() == (A @ B).tolist()


@pytest.mark.parametrize("dtype", ["u2", "u8", ml_dtypes.float8_e4m3fn], ids=str)
def test_what_may_be_raw_bits_needs_its_types(dtype):
    save("b.npy", B.T[:, :2].astype(dtype))
    assert "add --types" in refusal("gemm", "b.npy", "b.npy", "-o", "d.npy", "--profile", "exact")


def test_explain_takes_results_as_libraries_give_them():
    files = [save("a.npy", A.astype("f2")), save("b.npy", B.astype("f2")), "d.npy"]
    save("d.npy", (A @ B).astype(ml_dtypes.bfloat16))
    assert "sm90 --types f16,f16,f32 --result-type bf16" in coopref("explain", *files).stdout
    save("d.npy", (A @ B).astype(ml_dtypes.float8_e4m3fn))
    assert "--result-type" in refusal("explain", *files)

    # A tf32 unit ignores the low bits of a float.
    save("a.npy", (A * (1 + 2.0**-12)).astype("f4"))
    save("b.npy", B.astype("f4"))
    save("d.npy", (A @ B).astype("f4"))
    assert "--profile sm90 --types tf32,tf32,f32" in coopref("explain", *files).stdout


def test_what_is_no_array_is_named():
    Path("empty.npy").touch()
    np.savez("both.npz", A, B)
    save("complex.npy", A.astype("c8"))
    whole = save("a.npy", A.astype("f2")).read_bytes()
    Path("cut.npy").write_bytes(whole[:-3])
    Path("newer.npy").write_bytes(whole[:6] + b"\x04" + whole[7:])
    causes = {
        "empty.npy": "is empty",
        "both.npz": "archive",
        "complex.npy": "not a real number",
        "cut.npy": "takes 30 bytes",
        "newer.npy": "version is 4",
    }
    for name, cause in causes.items():
        message = refusal("gemm", name, "a.npy", "-o", "d.npy", "--profile", "sm90")
        assert name in message
        assert cause in message


def from_windows(name, text, encoding="utf-8-sig"):
    Path(name).write_text(text + "\n\n", encoding, newline="\r\n")
    return name


def test_json_from_windows():
    case = TESTS / "program/doubling.json"
    clean, saved = (
        json.loads(coopref("run", path, "--json", "--profile", profile).stdout)["results"][0][
            "outputs"
        ]
        for path, profile in [
            (case, "lavapipe"),
            (
                from_windows("case.json", case.read_text()),
                from_windows("my gpu.json", '{\n"extends": "lavapipe"\n}'),
            ),
        ]
    )
    assert clean
    assert saved == clean
    assert "UTF-16" in refusal("run", from_windows("wide.json", case.read_text(), "utf-16"))


def test_glsl_from_windows():
    from_windows("sum.glsl", "// größer\n#define SUM(x) \\\n  (x + 4u)")
    shader = from_windows(
        "a shader.comp",
        '#version 460\n#include "sum.glsl"\nlayout(local_size_x = 1) in;\n'
        "layout(binding = 0) buffer Out { uint x; };\nvoid main() { x = SUM(3u); }",
    )
    done = coopref(
        "exec",
        shader,
        "--profile",
        "SM90_Vulkan",
        "--bind",
        "0=zeros:uint32:1",
        "--save",
        "0=x.npy",
    )
    assert done.returncode == 0, done.stderr
    assert np.load("x.npy").tolist() == [7]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_baseline_with_other_line_ends_and_a_device_in_capitals(newline):
    name = "load.subgroup_8.f32_8x8_acc.row_major"
    Path("fails.txt").write_text(f"# known\n{name},Fail\n\n", "utf-8-sig", newline=newline)
    flags = ("--profile", "lavapipe", "--filter", name, "--baseline", "fails.txt")
    assert "UnexpectedPass: 1" in coopref("suite", "--device", "EMULATOR", *flags).stdout
