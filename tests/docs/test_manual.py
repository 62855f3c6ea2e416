"""What the manual shows runs, its links lead somewhere, and it leaves no flag out."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from distributed import Client
from tests.python.test_cluster import on_loopback

from coopref import _command

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# CI builds or runs each of these.
CHECKED = [
    ".ci/run",
    "emulator/profiles/data/*.json",
    "examples/*.json",
    "examples/emulate/*.txt",
    "examples/googletest/*",
    "tests/docs/*.cpp",
    "tests/packaging/*.sh",
    "tests/packaging/installed/*.cpp",
]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def squeezed(code):
    return re.sub(r"\s+#\s.*|\s", "", code)


def is_excerpt(code):
    """Each of its paragraphs stands in one of the checked files."""
    files = [squeezed(path.read_text()) for pattern in CHECKED for path in ROOT.glob(pattern)]
    return any(all(squeezed(part) in file for part in code.split("\n\n")) for file in files)


class Shell:
    """Runs one command at a time, and keeps the variables that they set."""

    def __init__(self):
        self.assignments = []

    def run(self, command):
        if re.fullmatch(r'\w+=(\S*|"[^"]*")', command):
            self.assignments.append(command)
        script = "\n".join([*self.assignments, command])
        return subprocess.run(
            ["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def succeeds(self, script):
        for command in script.replace("\\\n", "").splitlines():
            done = self.run(command)
            assert done.returncode == 0, f"{command}\n{done.stdout}"

    def prints(self, transcript):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE):
            lines = [
                r"(?:.*\n)*" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
                for line in shown.splitlines()
            ]
            printed = self.run(command).stdout
            assert re.fullmatch("".join(lines), printed), f"{command}\n{printed}"


@pytest.fixture
def _as_in_a_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("examples", "tests"):
        Path(folder).symlink_to(ROOT / folder)
    monkeypatch.setenv("PATH", str(_command.PATH.parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_PLUGINS", "coopref._pytest_plugin")  # as the wheel would name it
    monkeypatch.setenv("VK_LOADER_DRIVERS_SELECT", "lvp*,coopref*")
    clients = _command.PATH.resolve().parents[1] / "clients"  # for wgpu
    monkeypatch.setenv("PYTHONPATH", f"{os.environ.get('PYTHONPATH', '')}:{clients}")


@pytest.fixture(scope="module")
def client():
    with on_loopback(n_workers=1, resources={"GPU": 1}) as local, Client(local) as connected:
        yield connected


@each_page
@pytest.mark.usefixtures("_as_in_a_checkout")
def test_code_runs(page, request):
    text = page.read_text()
    assert not re.search(r"\n\n    \S", BLOCK.sub("", text)), "fence this code, so that it is run"
    shell, names = Shell(), {}
    for language, file_name, code in BLOCK.findall(text):
        if file_name:
            assert text.count(file_name) > 1, f"no command reads {file_name}"
            Path(file_name).write_text(code)
        elif language == "text" or is_excerpt(code):
            continue
        elif language == "sh":
            shell.succeeds(code)
        elif language == "console":
            shell.prints(code)
        elif language == "python":
            if "client" in code:
                names["client"] = request.getfixturevalue("client")
            exec(code, names)
        else:
            pytest.fail(f"no file that CI builds has this code:\n{code}")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^#)]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_every_command_and_flag_is_there():
    def help_of(*command):
        return subprocess.check_output([_command.PATH, *command, "--help"], text=True)

    manual = "".join(page.read_text() for page in PAGES)
    commands = re.findall(r"^  (\w+)", help_of().split("SUBCOMMANDS:")[1], re.MULTILINE)
    assert "fuzz" in commands
    for command in commands:
        assert f"`{command}`" in (ROOT / "docs/reference/commands.md").read_text()
        flags = set(re.findall(r"--\w[\w-]*", help_of(command)))
        assert flags <= set(re.findall(r"--\w[\w-]*", manual)), command


def test_a_folder_includes_only_those_above_it_in_the_architecture():
    table = (
        (ROOT / "docs/explanation/architecture.md")
        .read_text()
        .split("## Folders")[1]
        .split("\n## ")[0]
    )
    folders = re.findall(r"^\| `([\w/]+)`", table, re.MULTILINE)

    def layer(path):
        return folders.index(next(str(up) for up in path.parents if str(up) in folders))

    tops = {folder.split("/")[0] for folder in folders}
    sources = [
        path.relative_to(ROOT)
        for top in tops
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".h", ".cpp")
    ]
    assert len(sources) > len(folders)
    for source in sources:
        for name in re.findall(r'#include "(\w+/.*)"', (ROOT / source).read_text()):
            included = Path("include", name) if name.startswith("coopref/") else Path(name)
            if included.parts[0] in tops:
                assert layer(included) <= layer(source), f"{source} includes {name}"
