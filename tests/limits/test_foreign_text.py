"""Text from a file or a name stays text in source, shells, SQL and markup."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from capped import FAILING_CAMPAIGN, ONE_TEST, case, expect, profile, shader, written

TEXT = "x'); DROP TABLE runs; -- \"><planted>&$(touch planted)`touch planted`\\\n\r#planted\uffff"


@pytest.mark.parametrize("source", ["glsl", "cuda"])
def test_a_reproducer_has_it_only_in_comments(source: str) -> None:
    text = TEXT + '*/ planted ??/\n)kernel" planted'
    result = {"api": "vulkan", "verdict": "violation", "signature": [text]}
    result |= dict.fromkeys(["device", "driver", "detail", "group"], text)
    path = case(note=text, origin=text, result=result, launch={"subgroup_size": 32})
    names = expect(0, "", "export", path, "--source", source).splitlines()
    names.remove("case-reproducer/report.md")
    lines = [line for name in names for line in Path(name).read_bytes().splitlines()]
    holding = [line for line in lines if b"planted" in line]
    assert holding
    for line in holding:
        assert line.startswith(b"// ")
        assert not line.endswith((b"\\", b"??/"))


def test_a_bug_report_makes_no_markup_of_it() -> None:
    text = TEXT + "\n```\n# planted [link](planted)"
    result = {"api": "spirv", "verdict": "crash", "backtrace": [text]}
    result |= dict.fromkeys(["device", "driver", "detail", "group", "clause", "compiler"], text)
    expect(0, "", "export", case(format=2, note=text, result=result), "-o", ".")
    report = Path("report.md").read_text()
    prose = re.sub(r"(?ms)^(`{3,})\w+\n.*?^\1$", "", report)
    assert "planted" in prose
    assert not re.search(r"(?m)^# ?planted|(?<!\\)[<`\[]", prose)


def test_the_name_of_a_path_is_plain() -> None:
    expect(2, "a path is up to", "profiles", profile(default_path=TEXT))
    entry = {"path": TEXT, "types": ["s8,s8,s32"], "shapes": ["8x8x8"]}
    expect(2, "a path is up to", "profiles", profile(forms=[entry]))


def test_the_name_of_a_shader_is_not_compiled() -> None:
    folder = Path('a"\n#define VALUE 2\n#line 1 "\\')
    folder.mkdir()
    written(f"{folder}/outer.glsl", '#include "inner.glsl"\n')
    written(f"{folder}/inner.glsl", "#ifndef VALUE\n#define VALUE 1\n#endif\n")
    path = shader("x[0] = VALUE;", '#include "outer.glsl"', name=f"{folder}/k.comp")
    flags = ("--profile", "exact", "--bind", "0=zeros:u32:1", "--save", "0=x.npy")
    expect(0, "", "exec", path, *flags)
    assert np.load("x.npy").tolist() == [1]


def test_a_shell_gets_paths_whole(monkeypatch: pytest.MonkeyPatch) -> None:
    Path(TEXT).mkdir()
    monkeypatch.setenv("TMPDIR", str(Path(TEXT).resolve()))
    flags = ("--device", "spirv", "--profile", "lavapipe", "--compiler", "cp {spirv} {out}")
    assert "Pass: 1" in expect(0, "", *ONE_TEST, *flags)
    assert not Path("planted").exists()


def test_a_command_to_replay_quotes_its_words() -> None:
    name = profile(TEXT)
    report = json.loads(expect(1, "", *FAILING_CAMPAIGN, "--profile", name, "--json"))
    script = "coopref() { printf '%s\\0' \"$@\"; }; " + report["findings"][0]["replay"]
    words = subprocess.run(["sh", "-c", script], capture_output=True).stdout.decode().split("\0")
    assert words[words.index("--profile") + 1] == name
    assert report["devices"][0]["profile"] == name  # by way of the database
    assert not Path("planted").exists()


def test_junit_stays_well_formed() -> None:
    flags = ("--device", "emulator", "--profile", profile(TEXT + "\x01\udcff"))
    expect(0, "", *ONE_TEST, *flags, "--junit", "junit.xml")
    device = ElementTree.parse("junit.xml").find(".//property")
    assert device is not None
    assert '"><planted>&' in device.attrib["value"]


def tampered(script: str, *values: str) -> None:
    expect(1, "", *FAILING_CAMPAIGN)
    with closing(sqlite3.connect(next(Path("found").glob("*.db")))) as database, database:
        for statement in script.split(";"):
            database.execute(statement, values)


def test_a_report_makes_no_tag_of_it() -> None:
    tampered(
        """UPDATE devices SET name = ?1, driver = ?1, profile = ?1;
           UPDATE features SET name = ?1 || ':' || ?1 || name;
           UPDATE findings SET grouping = ?1;
           UPDATE examples SET detail = ?1, file = ?1 || '.json'""",
        TEXT,
    )
    expect(0, "", "report", "found", "-o", "report.html")
    tags, texts = [], []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: object) -> None:
            tags.append(tag)

        def handle_data(self, data: str) -> None:
            texts.append(data)

    Parser().feed(Path("report.html").read_text())
    assert "planted" not in tags
    assert sum("<planted>" in text for text in texts) >= 7


@pytest.mark.parametrize("name", ["../planted.json", "planted\0.json", "planted"])
def test_a_database_cannot_choose_where_a_finding_goes(name: str) -> None:
    tampered("UPDATE examples SET file = ?", name)
    expect(2, "is no name for a finding's file", "merge", "found", "--out", "merged")
    assert not list(Path().rglob("planted*"))


def test_a_database_cannot_bring_its_own_sql() -> None:
    tampered(
        """DROP TABLE pairs;
           CREATE VIEW pairs AS WITH RECURSIVE endless (device, first, second)
             AS (SELECT 0, '', '' UNION ALL SELECT * FROM endless) SELECT * FROM endless"""
    )
    expect(2, ".db: ", "report", "found")
