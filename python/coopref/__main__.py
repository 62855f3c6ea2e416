"""The `coopref` command, which the package carries."""

import os
import sys
from pathlib import Path


def main() -> None:
    # The Vulkan loader then also finds the drivers of this environment, such as conda's lavapipe.
    folders = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    os.environ["XDG_DATA_DIRS"] = f"{folders}:{sys.prefix}/share"
    os.execv(Path(__file__).parent / "bin" / "coopref", ["coopref", *sys.argv[1:]])


if __name__ == "__main__":
    main()
