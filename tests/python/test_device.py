from pathlib import Path

import numpy as np
import pytest

import coopref

ROOT = Path(__file__).parents[2]
RACY = ROOT / "examples/missing_barrier.comp"


@pytest.fixture(scope="module")
def lavapipe():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VK_LOADER_DRIVERS_SELECT", "lvp*")
        yield coopref.DeviceUnderTest("vulkan")


def test_the_suite_runs_test_by_test(lavapipe):
    assert lavapipe.description().endswith("profile lavapipe")
    name = "load.subgroup_8.f32_8x8_acc.row_major"
    assert name in lavapipe.suite()
    assert lavapipe.run_test(name) == ("pass", "")
    with pytest.raises(coopref.InvalidInput, match="no test"):
        lavapipe.run_test("load")
    with pytest.raises(coopref.Unsupported):
        lavapipe.suite(99)


def test_a_faulty_compiler_gets_its_verdict():
    case = (ROOT / "tests/program/doubling.json").read_text()
    assert coopref.DeviceUnderTest("spirv").run_case(case).verdict == "pass"
    failing = coopref.DeviceUnderTest("spirv", compiler=r"printf 'bad \377'; false {spirv} {out}")
    verdict, detail = failing.run_case(case)
    assert verdict == "crash"
    assert "bad" in detail


def test_a_shader_gives_the_buffers_of_the_device(lavapipe):
    a, b = np.random.default_rng(1).normal(size=(2, 64, 64)).astype(np.float16)
    shader = ROOT / "examples/tiled_gemm.comp"
    buffers = {0: a, 1: b, 2: np.zeros((64, 64), np.float32)}
    call = {"groups": (4, 4), "push": {"N": 64, "K": 64}, "constants": {"TILE": 8}}
    call |= {"local_size": [8], "subgroup_size": 8}
    got = lavapipe.run_shader(shader, buffers, profile="exact", **call)[2].tobytes()
    assert got == coopref.run_shader(shader, buffers, profile="lavapipe", **call)[2].tobytes()
    assert got != coopref.run_shader(shader, buffers, profile="exact", **call)[2].tobytes()


@pytest.mark.parametrize("keep_going", [False, True])
def test_undefined_behaviour_never_reaches_the_device(lavapipe, keep_going):
    with pytest.raises(coopref.UndefinedBehavior, match="data-race"):
        lavapipe.run_shader(RACY, {0: np.arange(64, dtype=np.uint32)}, keep_going=keep_going)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"device": "metal"}, coopref.InvalidInput),
        ({"device": "vulkan:99"}, coopref.Unsupported),
        ({"timeout": float("nan")}, coopref.InvalidInput),
        ({"timeout": "30s"}, coopref.InvalidInput),
        ({"compiler": "cp {spirv} {out}"}, coopref.InvalidInput),
    ],
)
def test_bad_options(options, error):
    with pytest.raises(error):
        coopref.DeviceUnderTest(**options)
