"""Gathers the licences of other projects' code in a wheel or a bundle, from their conda packages.

Each package gets a folder, and index.json says which libraries came from it.
"""

import argparse
import json
import re
import sys
from pathlib import Path

# Code from these is compiled into coopref's own files.
COMPILED_IN = [
    "cli11",
    "cuda-cudart-dev_linux-64",
    "cuda-nvrtc-dev",
    "libboost-headers",
    "libgcc",
    "libstdcxx",
    "libvulkan-headers",
    "nlohmann_json",
]


class Package:
    """What conda has recorded of an installed package."""

    def __init__(self, record: Path) -> None:
        fields = json.loads(record.read_text())
        self.prefix = record.parents[1]
        self.name: str = fields["name"]
        self.files: list[str] = fields["files"]
        self.about: dict[str, str] = {
            key: fields.get(key, "") for key in ("version", "build", "license")
        }
        # Conda keeps a package's licences in its cache, and does not install them.
        self.cached = Path(fields.get("extracted_package_dir", record), "info/licenses")


def texts_of(package: Package, installed: dict[str, Package]) -> dict[Path, bytes]:
    texts = {
        path.relative_to(package.cached): path.read_bytes()
        for path in package.cached.rglob("*")
        if path.is_file()
    }
    for name in package.files:
        if name.startswith("share/licenses/"):
            texts[Path(Path(name).name)] = (package.prefix / name).read_bytes()
    if package.name == "libsqlite":  # it is in the public domain, as its header says
        header = (package.prefix / "include/sqlite3.h").read_bytes()
        texts[Path("NOTICE")] = header.partition(b"*" * 20)[0]
    if package.about["license"].startswith("GPL-3.0"):
        # GCC's packages have the runtime exception, but not the licence that it amends.
        copies = [each.cached / "COPYING3" for each in installed.values()]
        gpl = next((path for path in copies if path.is_file()), None)
        return texts | {Path("COPYING3"): gpl.read_bytes()} if gpl else {}
    return texts


def original_name(library: Path) -> str:
    """isolate.cmake and python/vendor.cmake rename the libraries that they copy."""
    return re.sub(r"coopref(_\w+)?-", "", library.name, count=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="it has lib/ or the drivers, and gets licenses/")
    parser.add_argument("--environments", type=Path, nargs="*", default=[])
    parser.add_argument("--compiled-in", nargs="*", default=[], help="further packages")
    arguments = parser.parse_args()
    root: Path = arguments.root

    records = [path for each in arguments.environments for path in each.glob("conda-meta/*.json")]
    installed = {package.name: package for package in map(Package, reversed(records))}
    owners = {name: package.name for package in installed.values() for name in package.files}
    carried: dict[str, list[str]] = {name: [] for name in COMPILED_IN + arguments.compiled_in}
    for library in sorted([*root.glob("lib/*.so*"), *root.glob("**/*.libs/*.so*")]):
        if not library.name.startswith("libcoopref_"):
            name = original_name(library)
            owner = owners.get(f"lib/{name}", name)
            carried.setdefault(owner, []).append(str(library.relative_to(root)))

    index = {}
    for name, libraries in sorted(carried.items()):
        texts = texts_of(installed[name], installed) if name in installed else {}
        for path, text in texts.items():
            copy = root / "licenses" / name / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)
        if texts:
            index[name] = {**installed[name].about, "libraries": libraries}
    (root / "licenses").mkdir(exist_ok=True)
    (root / "licenses/index.json").write_text(json.dumps(index, indent=2) + "\n")
    # A build for one's own use needs none, so this is no error.
    if missing := sorted(carried.keys() - index.keys()):
        print(f"warning: before you pass this on, add licences for {missing}", file=sys.stderr)


if __name__ == "__main__":
    main()
