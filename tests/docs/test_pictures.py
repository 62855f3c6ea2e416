"""The pictures that the manual says are coopref's own are what it draws today.

With COOPREF_UPDATE_DOCS=1, these tests write them.
"""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from coopref import _command

ROOT = Path(__file__).parents[2]


def assert_current(name: str, drawn: str) -> None:
    picture = ROOT / "docs/pictures" / name
    if os.environ.get("COOPREF_UPDATE_DOCS") == "1":
        picture.write_text(drawn)
    assert picture.read_text() == drawn, "run COOPREF_UPDATE_DOCS=1 ./dev test -R docs"


def test_the_lane_layout() -> None:
    layout = ["layout", "f16", "16x16", "A", "--profile", "sm90-vulkan", "--svg", "/dev/stdout"]
    assert_current("lanes.svg", subprocess.check_output([_command.PATH, *layout], text=True))


def report_on(finding: Path, folder: Path) -> str:
    """`report` reads only campaigns, so the finding replaces the example of a stored one."""
    state = shutil.copy(next(ROOT.glob("tests/released/1.0/campaign/*.db")), folder)
    with closing(sqlite3.connect(state)) as database, database:
        database.execute("UPDATE examples SET reduced = ?", [finding.read_text()])
    subprocess.run([_command.PATH, "report", folder], check=True)
    return (folder / "report.html").read_text()


def test_the_heat_maps_of_the_readme(tmp_path: Path) -> None:
    page = report_on(ROOT / "tests/known/hopper-vulkan/partial-block.json", tmp_path)
    maps = re.findall(r'<svg [^>]*aria-label="(\w+)[^>]*(viewBox="[^"]*")[^>]*>(.*?)</svg>', page)
    assert [caption for caption, _, _ in maps] == ["Expected", "Actual", "Differs"]
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="360" height="230"'
        ' font-family="sans-serif" font-size="13" text-anchor="middle">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for x, (caption, box, squares) in zip((12, 132, 252), maps, strict=True):
        lines.append(f'<svg x="{x}" y="10" width="96" height="192" {box}>{squares}</svg>')
        lines.append(f'<text x="{x + 48}" y="220">{caption}</text>')
    assert_current("finding.svg", "\n".join([*lines, "</svg>\n"]))
