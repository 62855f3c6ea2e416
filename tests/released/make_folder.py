"""Makes the folder of a release from what the present build stores and offers.

usage: PYTHONPATH=$PWD/build/python:$PWD/build/triton python tests/released/make_folder.py CASE...

Each CASE holds a GPU's outputs, as `coopref fuzz --record` saves them. Choose a few small ones that
use what the release has added to the format.
"""

import contextlib
import inspect
import json
import os
import pkgutil
import re
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from test_released import HERE, RELEASES, coopref, key_paths, parameters_of, read

from coopref import __version__, _command

ROOT = HERE.parents[1]
MODULES = ["coopref", "coopref.testing", "coopref.cluster", "coopref.triton"]


def add_files(release: Path, cases: list[Path]) -> None:
    data = ROOT / "emulator/profiles/data"
    sources = {
        "cases": cases,
        "findings": [ROOT / "tests/known/hopper-vulkan/partial-block.json"],
        # These two have the keys of the drivers and the compiler.
        "profiles": [
            *RELEASES[-1].glob("profiles/*"),
            data / "sm90.json",
            data / "sm90-vulkan.json",
        ],
    }
    for folder, paths in sources.items():
        (release / folder).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, release / folder)


def add_campaign(release: Path) -> None:
    """Its compiler fails on some cases, so that every table has rows."""
    compiler = "! grep -q coopMatTransposeNV {glsl} && cp {spirv} {out}"
    flags = ["--device", "spirv", "--profile", "lavapipe", "--compiler", compiler]
    coopref("fuzz", *flags, "--count", 40, "--examples", 1, "--out", "found", codes=[1])
    (state,) = Path("found").glob("*.db")
    (release / "campaign").mkdir()
    with contextlib.closing(sqlite3.connect(state)) as tables:
        tables.execute("VACUUM INTO ?", [str(release / "campaign" / state.name)])


def add_capture(release: Path) -> None:
    profile = ["--profile", "sm90-vulkan"]
    shader = ["examples/missing_barrier.comp", "-D", "MENDED", "--bind", "0=zeros:u32:64"]
    program = [_command.PATH, "exec", *shader, *profile, "--device", "vulkan"]
    coopref("emulate", *profile, "--capture", "captured", "--capture-kernel", "*", "--", *program)
    shutil.copytree(max(Path("captured").iterdir()), release / "captures/reversal")


def python_names() -> list[str]:
    names = []
    for module in MODULES:
        for name in pkgutil.resolve_name(module).__all__:
            named = pkgutil.resolve_name(f"{module}.{name}")
            names += [f"{module}.{name}"] * callable(named)
            members = vars(named).items() if isinstance(named, type) else ()
            names += [
                f"{module}.{name}.{member}"
                for member, value in members
                if inspect.isfunction(value) and not member.startswith("_")
            ]
    return names


def surface() -> dict[str, dict[str, str]]:
    def flags(command: str) -> str:
        declarations = re.findall(
            r"^ {2,10}(-[\w-]+(?:, +-[\w-]+)*)", coopref(command, "--help"), re.M
        )
        return " ".join(" ".join(declarations).replace(",", " ").split())

    def keys(command: str) -> str:
        printed = json.loads(coopref(*command.split(), "--json", codes=[0, 1]))
        # Features and their names depend on the seed.
        return " ".join(sorted(key for key in key_paths(printed) if "coverage/" not in key))

    commands = re.findall(r"^  (\w+)  ", coopref("--help").partition("SUBCOMMANDS:")[2], re.M)
    return {
        "flags": {command: flags(command) for command in commands},
        "json": {command: keys(command) for command in read(RELEASES[-1] / "surface.json")["json"]},
        "python": {name: " ".join(parameters_of(name)) for name in python_names()},
    }


def main(cases: list[Path]) -> None:
    folder = HERE / __version__.rpartition(".")[0]
    if not cases or folder.exists():
        sys.exit(f"{folder} exists" if cases else __doc__)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in ("examples", "tests"):
            Path(name).symlink_to(ROOT / name)
        release = Path("release")
        add_files(release, cases)
        add_campaign(release)
        add_capture(release)
        os.environ["VK_LOADER_DRIVERS_SELECT"] = "lvp*"
        (release / "surface.json").write_text(json.dumps(surface(), indent=2) + "\n")
        ignored = shutil.ignore_patterns("*.db-*", "*.lock")
        shutil.copytree(release, folder, ignore=ignored)


if __name__ == "__main__":
    main([Path(name).absolute() for name in sys.argv[1:]])
