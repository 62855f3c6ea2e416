import json
from pathlib import Path

import numpy as np
import pytest

import coopref
from coopref import TensorLayout, TensorView

RECORDED = sorted((Path(__file__).parents[1] / "recordings/tensor").iterdir())
MODES = {
    "Undefined": "undefined",
    "Constant": "constant",
    "ClampToEdge": "clamp-to-edge",
    "Repeat": "repeat",
    "MirrorRepeat": "repeat-mirrored",
}
TENSOR = np.arange(16, dtype=np.float32)
SQUARE = TensorLayout((4, 4))


@pytest.mark.parametrize("folder", RECORDED, ids=lambda folder: folder.name)
def test_gives_what_an_h200_gave(folder):
    case = json.loads((folder / "case.json").read_text())
    tensor, matrix, expected = (np.load(folder / f"{name}.npy") for name in ("0", "1", "result"))
    tensor, matrix = tensor[case["base"] :], matrix.reshape(case["M"], case["N"])
    layout = TensorLayout(
        case["dims"],
        stride=case["strides"] if case["padded"] else None,
        offset=case["offsets"],
        span=case["spans"],
        clamp_mode=MODES[case["mode"]],
        clamp_value=case["clamp_value"],
    )
    view = (given := case["view"]) and TensorView(
        given["perm"], dimension=given["dims"], stride=given["strides"], clip=given["clip"]
    )
    if case["store"]:
        got, expected = coopref.store_tensor(tensor, matrix, layout, view), expected[case["base"] :]
    else:
        got = coopref.load_tensor(tensor, matrix.shape, layout, view, clipped=matrix)
    assert got.tobytes() == expected.tobytes()


def test_mirrors_as_numpy_does():
    layout = TensorLayout((4, 4), offset=(-2, -1), span=(7, 6), clamp_mode="repeat-mirrored")
    got = coopref.load_tensor(TENSOR, (6, 7), layout, TensorView((1, 0)))
    np.testing.assert_array_equal(got, np.pad(TENSOR.reshape(4, 4), [(2, 1), (1, 1)], "reflect").T)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: TensorLayout((1,) * 6), "^dimension"),
        (lambda: TensorLayout((4, 4), stride=(4,)), "^stride"),
        (lambda: TensorLayout((4, 4), span=(4, -1)), "^span"),
        (lambda: TensorLayout((4, 4), clamp_mode="wrap"), "^clamp_mode"),
        (lambda: TensorLayout((4, 4), clamp_value=1.5), "^clamp_value"),
        (lambda: TensorView((0, 0)), "^permutation"),
        (lambda: coopref.load_tensor(TENSOR, (0, 4), SQUARE), "^shape"),
        (lambda: coopref.load_tensor(TENSOR, (4, 4), SQUARE, clipped=TENSOR), "^clipped"),
        (lambda: coopref.store_tensor(TENSOR, np.ones((4, 4)), SQUARE), "^matrix has dtype"),
    ],
)
def test_names_the_argument_that_is_wrong(action, message):
    with pytest.raises(coopref.InvalidInput, match=message):
        action()


def test_the_models_rules_hold():
    with pytest.raises(coopref.UndefinedBehavior, match=r"^out-of-bounds"):
        coopref.load_tensor(TENSOR[:15], (4, 4), SQUARE)
    with pytest.raises(coopref.UndefinedBehavior, match=r"^view-rank"):
        coopref.load_tensor(TENSOR, (4, 4), SQUARE, TensorView((0,)))
