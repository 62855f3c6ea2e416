"""What a release stored opens whole, and what it offered is still there.

The folders beside this file are never edited; see docs/reference/compatibility.md.
"""

import inspect
import json
import pkgutil
import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from coopref import _command, gemm

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    """A copy, since SQLite writes beside a file that it opens."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VK_LOADER_DRIVERS_SELECT", "lvp*")
    for folder in ("examples", "tests"):
        Path(folder).symlink_to(HERE.parents[1] / folder)
    return shutil.copytree(request.param, Path("release"))


def coopref(*arguments, codes=(0,)):
    done = subprocess.run([_command.PATH, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode in codes, done.stdout + done.stderr
    return done.stdout if done.returncode < 2 else done.stderr


def read(path):
    return json.loads(path.read_text())


def test_cases_give_the_outputs_that_a_gpu_gave(release):
    cases = json.loads(coopref("run", release / "cases", "--recorded", "--strict", "--json"))
    assert [case["verdict"] for case in cases["results"]] == ["pass"] * len(
        list(release.glob("cases/*"))
    )


def test_a_finding_keeps_its_story_and_its_difference(release):
    path = release / "findings/partial-block.json"
    stored, shown = read(path), coopref("show", path)
    assert all(text in shown for text in (stored["note"], stored["result"]["detail"]))
    replayed = json.loads(coopref("run", path, "--recorded", "--json", codes=[1]))["results"][0]
    assert replayed["verdict"] == stored["result"]["verdict"]


def test_the_signature_of_a_finding_still_names_features(release):
    flags = ["--profile", "sm90-vulkan", "--count", 1000, "--known", release / "findings", "--json"]
    device = json.loads(coopref("fuzz", "--device", "emulator", *flags))["devices"][0]
    for path in release.glob("findings/*"):
        signature = {name for name in read(path)["result"]["signature"] if "phase:" not in name}
        assert signature
        assert signature <= set(device["coverage"])


def test_a_profile_keeps_every_key(release):
    path = release / "profiles/every-key.json"
    stored, opened = read(path), json.loads(coopref("profiles", path, "--json"))["profiles"][0]
    for key in stored.keys() & opened.keys() - {"forms"}:
        assert opened[key] == stored[key], key
    for form, got in zip(stored["forms"], opened["forms"] + opened["scaled_forms"], strict=True):
        expected = form | {"summation": stored["summations"][form["summation"]]}
        if "scaling" in form:  # which has no shape
            expected["types"] = expected["types"][0]
            del expected["shapes"]
        assert {key: got[key] for key in expected} == expected

    details = coopref("profiles", path)
    for line in (
        "published  arithmetic",
        "recorded   conversion from any type to bf16",
        "published  conversion from f32 to f16",
        "recorded   order of the row sum",
    ):
        assert line in details
    # In mma.sync's accumulator, component 3 of lane 5 is element (9, 3).
    layout = json.loads(
        coopref("layout", "f32", "16x8", "accumulator", "--profile", path, "--json")
    )
    assert layout["elements"][5][3] == 9 * 8 + 3


def test_profiles_give_the_bits_of_cublas(release):
    a, b, d = (np.load(f"tests/recordings/gemm/f16_k256/{name}.npy") for name in (*"AB", "D_plain"))
    got = {
        gemm(a, b, profile=str(path), types="f16,f16,f32").tobytes()
        for path in release.glob("profiles/*")
    }
    assert got == {d.tobytes()}


def test_a_campaign_merges_and_reports_all_that_its_tables_hold(release):
    (path,) = release.glob("campaign/*.db")
    with closing(sqlite3.connect(path)) as state:
        verdicts = dict(state.execute("SELECT verdict, count(*) FROM runs GROUP BY 1"))
        groups = dict(state.execute("SELECT grouping, count(*) FROM findings GROUP BY 1"))
        features = {name for (name,) in state.execute("SELECT name FROM features")}
        pairs = [list(pair) for pair in state.execute("SELECT first, second FROM pairs")]
        flags = [word for (word,) in state.execute("SELECT word FROM flags ORDER BY place")]
        examples = state.execute("SELECT file, reduced, unreduced FROM examples").fetchall()
    assert len(verdicts) > 1
    assert examples

    merged = json.loads(coopref("merge", path, "-o", "merged", "--json", codes=[1]))
    assert shlex.split(merged["findings"][0]["replay"])[-len(flags) :] == flags
    (device,) = merged["devices"]
    assert {verdict: n for verdict, n in device["verdicts"].items() if n} == verdicts
    assert {group["group"]: group["cases"] for group in device["groups"]} == groups
    assert (set(device["coverage"]), device["feature_pairs"]) == (features, pairs)
    for name, reduced, unreduced in examples:
        assert read(Path("merged", name)) == json.loads(reduced)
        assert read(Path("merged/unreduced", name)) == json.loads(unreduced)
    coopref("run", "merged")
    coopref("report", path, "-o", "report.html")
    assert all(group in Path("report.html").read_text() for group in groups)


@pytest.mark.parametrize("folder", sorted(HERE.glob("*/captures/*")), ids=lambda path: path.name)
def test_a_capture_replays(folder):
    coopref("exec", folder)


def test_a_newer_format_is_refused_before_its_keys_are(release):
    for command, sample in [("show", "findings/partial-block"), ("profiles", "profiles/extending")]:
        newer = {"a new key": 1} | read(release / f"{sample}.json") | {"format": 99, "body": 1}
        Path("newer.json").write_text(json.dumps(newer))
        assert "has format 99" in coopref(command, "newer.json", codes=[2])

    (path,) = release.glob("campaign/*.db")
    with closing(sqlite3.connect(path)) as state:
        state.executescript("PRAGMA user_version = 99; DROP TABLE runs")
    before = path.read_bytes()
    assert "format is 99" in coopref("report", path, codes=[2])
    assert "format is 99" in coopref("merge", path, "-o", "merged", codes=[2])
    assert path.read_bytes() == before


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    return {
        path
        for key, item in value.items()
        for path in (prefix + key, *key_paths(item, f"{prefix}{key}/"))
    }


def parameters_of(name):
    """Those that may be passed by position come first, and a "*" ends them."""
    named = pkgutil.resolve_name(name)
    if isinstance(named, type) and issubclass(named, dict | Exception):
        return ["*", *getattr(named, "__annotations__", [])]
    all_of_them = inspect.signature(named).parameters.values()
    positional = [each.name for each in all_of_them if each.kind == each.POSITIONAL_OR_KEYWORD]
    return [
        *positional,
        "*",
        *(each.name for each in all_of_them if each.kind == each.KEYWORD_ONLY),
    ]


def test_flags_keys_and_python_names_are_still_there(release):
    surface = read(release / "surface.json")
    for command, flags in surface["flags"].items():
        assert set(flags.split()) <= set(re.findall(r"-[\w-]+", coopref(command, "--help")))
    for command, keys in surface["json"].items():
        printed = json.loads(coopref(*command.split(), "--json", codes=[0, 1]))
        assert set(keys.split()) <= key_paths(printed), command
    for name, parameters in surface["python"].items():
        old, new = parameters.split(), parameters_of(name)
        assert new[: old.index("*")] == old[: old.index("*")], name
        assert set(old) <= set(new), name
        assert pkgutil.resolve_name(name).__doc__, name
