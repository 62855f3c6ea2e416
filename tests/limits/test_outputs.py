"""An output file appears whole or not at all, and never in the place of an input."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from capped import FAILING_CAMPAIGN, ONE_TEST, case, coopref, expect, ones, profile, shader, written

GEMM = ("gemm", "a.npy", "a.npy", "--profile", "sm90", "--threads", "1")
EXEC = ("exec", "k.comp", "--profile", "exact", "--bind", "0=a.npy")
SUITE = (*ONE_TEST, "--device", "emulator", "--profile", "profile.json")
REDUCE = ("reduce", "case.json", "--time", "0", "--test", "true {case}")
LAYOUT = ("layout", "f16", "8x8", "A", "--profile", "profile.json")


@pytest.fixture(autouse=True)
def _inputs(_in_a_folder_of_its_own: None) -> None:
    ones("a.npy", 64, 64)
    shader("x[0] = 1;")
    case()
    profile()
    form = {"path": "vulkan", "types": ["u8,u8,u32"], "shapes": ["8x8x8"], "summation": "integer"}
    profile("integers.json", forms=[form])  # which is quick to probe


def files() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ((*GEMM, "-o", "old"), "old"),
        ((*EXEC, "--save", "0=old"), "old"),
        ((*LAYOUT, "--svg", "old"), "old"),
        ((*SUITE, "--junit", "old"), "old"),
        ((*SUITE, "--out", "."), "results.csv"),
        (("export", "case.json", "-o", "."), "shader.comp"),
        (("probe", "--device", "emulator", "--profile", "integers.json", "-o", "old"), "old"),
    ],
)
def test_a_full_disk_leaves_things_as_they_were(command: tuple[str, ...], output: str) -> None:
    for earlier in (False, True):
        if earlier:
            written(output, "earlier")
        before = files()
        expect(5, f"{output}: File too large", *command, file_size=16)
        assert files() == before


def test_a_merge_on_a_full_disk_can_be_repeated() -> None:
    expect(1, "", *FAILING_CAMPAIGN)
    merge = ("merge", "found", "--out", "merged", "--json")
    for size in (0, 20_000, 50_000):
        expect(5, "coopref: ", *merge, file_size=size)
    assert json.loads(expect(1, "", *merge))["verdicts"]["crash"] == 1
    (finding,) = Path("found").glob("*.json")
    assert (Path("merged") / finding.name).read_bytes() == finding.read_bytes()


def test_a_full_standard_output_is_a_failure() -> None:
    with open("/dev/full", "w") as full:
        done = coopref("show", "case.json", stdout=full)
    assert done.returncode == 5
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        (*GEMM, "-o", "./a.npy"),
        (*GEMM, "-o", "link"),
        (*EXEC, "--save", "0=a.npy"),
        (*EXEC, "--save", "0=k.comp"),
        (*REDUCE, "-o", "case.json"),
        (*LAYOUT, "--svg", "profile.json"),
        (*SUITE, "--baseline", "failures.csv", "--junit", "failures.csv"),
        (*SUITE, "--baseline", "failures.csv", "--out", "."),
        (*SUITE, "--flakes", "failures.csv", "--out", "."),
    ],
)
def test_an_input_is_never_replaced(command: tuple[str, ...]) -> None:
    os.symlink("a.npy", "link")
    written("failures.csv", "a.test,Fail\n")
    before = files()
    expect(2, "is also an input", *command)
    assert files() == before


def test_a_file_is_replaced_through_its_link_and_keeps_its_mode() -> None:
    target = Path(written("t" * 255, ""))
    target.chmod(0o600)
    os.symlink(target, "link")
    expect(0, "", *GEMM, "-o", "link")
    assert Path("link").is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert (np.load(target) == 64).all()


def test_a_link_is_followed_before_its_target_exists() -> None:
    Path("store").mkdir()
    os.symlink("store/d.npy", "link")
    expect(0, "", *GEMM, "-o", "link")
    assert (np.load("store/d.npy") == 64).all()


@pytest.mark.parametrize(
    "command",
    [
        (*GEMM, "-o", "locked/d.npy"),
        (*GEMM, "-o", "protected"),
        (*LAYOUT, "--svg", "protected"),
        (*SUITE, "--junit", "locked/new/junit.xml"),
        (*SUITE, "--out", "locked"),
        ("fuzz", "--device", "emulator", "--out", "locked/new"),
        ("probe", "--device", "emulator", "-o", "locked/profile.json"),
        ("export", "case.json", "-o", "locked"),
        ("run", "closed"),
    ],
)
def test_a_forbidden_place_is_refused_before_the_work(command: tuple[str, ...]) -> None:
    Path("locked").mkdir(0o555)
    Path("closed").mkdir(0o000)
    Path(written("protected", "earlier")).chmod(0o444)
    assert expect(2, "Permission denied", *command) == ""
    assert Path("protected").read_text() == "earlier"


def test_a_campaign_is_read_where_it_cannot_be_written_and_never_replaced() -> None:
    expect(1, "", *FAILING_CAMPAIGN)
    (state,) = Path("found").glob("*.db")
    expect(2, "is also an input", "report", "found", "-o", state)
    state.chmod(0o444)
    archive = state.parent.rename("archive ?#%é")
    archive.chmod(0o555)
    assert "1 crash" in expect(1, "", "merge", archive, "--out", "merged")
    expect(0, "", "report", archive, "-o", "report.html")
    assert "the compiler exited" in Path("report.html").read_text()


def test_an_array_is_known_by_its_contents_and_saved_by_its_suffix() -> None:
    Path("a.npy").rename("array")
    expect(0, "", *EXEC[:-1], "0=array", "--save", "0=B.NPY")
    assert np.load("B.NPY").shape == (64, 64)
    np.savez("both", a=[1])
    expect(2, "both.npz", *EXEC[:-1], "0=both.npz")


def test_standard_output_is_written_where_it_stands() -> None:
    with open(written("log", "earlier\n"), "a") as log:
        for _ in range(2):
            assert coopref(*LAYOUT, "--svg", "/dev/stdout", stdout=log).returncode == 0
    expect(0, "", *LAYOUT, "--svg", "one.svg")
    assert Path("log").read_text() == "earlier\n" + 2 * Path("one.svg").read_text()


def test_two_outputs_need_two_files() -> None:
    both = ("--buffer", "b=a.npy", "--save", "0=same.npy", "--save", "b=./same.npy")
    expect(2, "named for two outputs", *EXEC, *both)


def test_a_link_to_a_campaign_leads_to_its_log_too() -> None:
    expect(1, "", *FAILING_CAMPAIGN)
    (state,) = Path("found").glob("*.db")
    Path("links").mkdir()
    Path("links/campaign.db").symlink_to(state.absolute())
    Path("links").chmod(0o555)
    with closing(sqlite3.connect(state)) as running:
        running.executescript("UPDATE findings SET grouping = 'only in the log'")
        assert "only in the log" in expect(1, "", "merge", "links", "--out", "merged")
