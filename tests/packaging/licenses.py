"""Each binary in a wheel or a bundle is coopref's own, or has a licence there.

usage: licenses.py FOLDER
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

OWN = re.compile(
    r"bin/coopref|_core\.abi3\.so"
    r"|libexec/coopref/lib/(libcoopref_vulkan\.so|coopref/cuda/libcuda(rt)?\.so\.\d+)"
)
# These leave no file of their own to find.
HEADERS = ["cli11", "libboost-headers", "libvulkan-headers", "nlohmann_json"]


def is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"\x7fELF", b"!<ar")


def unlicensed(root: Path) -> set[str]:
    index = json.loads((root / "licenses/index.json").read_text())
    covered = set()
    for name, package in index.items():
        texts = (path.read_bytes() for path in root.glob(f"licenses/{name}/**/*") if path.is_file())
        if any(b"copyright" in text.lower() for text in texts):
            covered |= {name, *package["libraries"]}
    binaries = (path for path in root.rglob("*") if path.is_file() and is_binary(path))
    names = {str(path.relative_to(root)) for path in binaries}
    needed = {name for name in names if not OWN.fullmatch(name)} | set(HEADERS)
    return (needed | ({"nanobind"} if "_core.abi3.so" in names else set())) - covered


def main(root: Path) -> None:
    if missing := unlicensed(root):
        sys.exit(f"{root} has no licence for: {', '.join(sorted(missing))}")
    # The check notices a library that is added, and a licence that is lost.
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(root, Path(folder, "copy"), symlinks=True)
        (copy / "lib/libadded.so").write_bytes(b"\x7fELF")
        shutil.rmtree(copy / "licenses/glslang")
        missing = unlicensed(copy)
        assert "lib/libadded.so" in missing
        assert any("glslang" in name for name in missing)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
