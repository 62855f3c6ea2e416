import struct
from pathlib import Path

import numpy as np
import pytest

import coopref

ROOT = Path(__file__).parents[2]
RACY = ROOT / "examples/missing_barrier.comp"
NUMBERS = np.arange(64, dtype=np.uint32)


@pytest.mark.parametrize("push", [{"N": 128, "K": 256}, struct.pack("2I", 128, 256)])
def test_a_tiled_gemm_gives_the_bits_of_cublas(push):
    folder = ROOT / "tests/recordings/gemm/f16_128_128_256"
    a, b, expected = (np.load(folder / f"{name}.npy") for name in ("A", "B", "D_plain"))
    d = np.zeros_like(expected)
    buffers = coopref.run_shader(
        ROOT / "examples/tiled_gemm.comp",
        {0: a, (0, 1): b, 2: d},
        profile="sm90-vulkan",
        groups=(2, 2),
        constants={"TILES": 4},
        push=push,
    )
    np.testing.assert_array_equal(buffers[2], expected)
    assert not d.any()


def test_undefined_behaviour_raises_unless_it_is_allowed():
    with pytest.raises(coopref.UndefinedBehavior, match=r"^data-race"):
        coopref.run_shader(RACY, {0: NUMBERS}, profile="sm90-vulkan")
    coopref.run_shader(RACY, {0: NUMBERS}, profile="sm90-vulkan", checks=False)
    with pytest.warns(UserWarning, match="77"):
        mended = coopref.run_shader(
            RACY, {0: NUMBERS}, profile="sm90-vulkan", defines={"MENDED": 1}, constants={77: True}
        )
    np.testing.assert_array_equal(mended[0], NUMBERS[::-1])


@pytest.mark.parametrize("flag", [True, False, np.True_])
def test_a_boolean_define_steers_the_preprocessor(flag, tmp_path):
    shader = tmp_path / "flag.comp"
    shader.write_text(
        "#version 460\nlayout(binding = 0) buffer B { uint x; };\n"
        "void main() {\n#if FLAG\nx = 1;\n#endif\n}\n"
    )
    after = coopref.run_shader(
        shader, {np.int64(0): NUMBERS}, profile="exact", defines={"FLAG": flag}
    )
    assert after[0][0] == flag


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shader": b"abc"}, "^shader has 3 bytes"),
        ({"shader": bytes(32)}, "invalid SPIR-V"),
        ({"buffers": {"a": NUMBERS}}, "^buffers: 'a'"),
        ({"buffers": {0: "text"}}, r"^buffers\[0\] is a str"),
        ({"groups": (1, -1)}, "^groups"),
        ({"groups": (1, 1, 1, 1)}, "^groups"),
        ({"profile": "hopper"}, "^profile"),
        ({"defines": {"MENDED": None}}, r"^defines\['MENDED'\]"),
        ({"include_folders": "include"}, "^include_folders"),
        (
            {"shader": ROOT / "examples/tiled_gemm.comp", "constants": {1: 16, "TILE": 8}},
            "by its id",
        ),
    ],
)
def test_names_the_argument_that_is_wrong(change, message):
    with pytest.raises(coopref.InvalidInput, match=message):
        coopref.run_shader(**{"shader": RACY, "buffers": {0: NUMBERS}, "profile": "exact"} | change)


def test_keep_going_and_find_non_finite_report_beside_the_buffers(tmp_path):
    shader = tmp_path / "grow.comp"
    shader.write_text(
        "#version 460\nlayout(binding = 0) buffer B { float x[]; };\n"
        "void main() {\nx[0] *= 3e38;\nx[9] = 1;\n}\n"
    )
    buffers = {0: np.float32([2])}
    after = coopref.run_shader(
        shader, buffers, profile="exact", keep_going=True, find_non_finite=True
    )
    assert np.isinf(after[0][0])
    assert [error.split(":")[0] for error in after.errors] == ["out-of-bounds"]
    assert "grow.comp:4" in after.first_non_finite


def test_a_pipeline_runs_in_place_on_arrays_that_may_overlap(tmp_path):
    shader = tmp_path / "add.comp"
    shader.write_text(
        "#version 460\nlayout(local_size_x = 4) in;\n"
        "layout(binding = 0) buffer X { uint x[]; };\nlayout(binding = 1) buffer Y { uint y[]; };\n"
        "layout(push_constant) uniform P { uint n; };\n"
        "void main() { y[gl_GlobalInvocationID.x] = x[gl_GlobalInvocationID.x] + n; }\n"
    )
    pipeline = coopref.ShaderPipeline(shader, profile="exact")
    data = NUMBERS.copy()
    for n in (100, 1000):
        assert pipeline.dispatch({0: data, 1: data[:8]}, groups=(2,), push={"n": n}).errors == []
    np.testing.assert_array_equal(data, NUMBERS + 1100 * (NUMBERS < 8))
    with pytest.raises(coopref.UndefinedBehavior, match=r"^data-race"):
        pipeline.dispatch({0: data, 1: data[1:]}, push={"n": 1})

    frozen = np.frombuffer(bytes(16), np.uint32)
    assert list(pipeline.dispatch({0: frozen, 1: data}, push={"n": 7})[1][:4]) == [7] * 4
    with pytest.raises(coopref.InvalidInput, match=r"writes binding 1 .* read-only"):
        pipeline.dispatch({0: data, 1: frozen}, push={"n": 7})
    with pytest.raises(coopref.InvalidInput, match=r"^buffers\[1\] must be a C-contiguous"):
        pipeline.dispatch({0: frozen, 1: data[::2]}, push={"n": 7})
