"""The `coopref` executable, which the package carries."""

import os
import sys
from pathlib import Path

PATH = Path(__file__).parent / "bin" / "coopref"


def environment() -> dict[str, str]:
    """Lets the Vulkan loader also find this environment's drivers, such as conda's lavapipe."""
    folders = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    return {**os.environ, "XDG_DATA_DIRS": f"{folders}:{sys.prefix}/share"}


def main() -> None:
    os.execve(PATH, ["coopref", *sys.argv[1:]], environment())
