"""What `export` and `report` give a driver's team."""

import html
import json
import re
import subprocess
from pathlib import Path

from capped import FAILING_CAMPAIGN, expect, written

FINDINGS = Path(__file__).parent.parent / "released/1.0/findings"


def exported(path: object, *flags: str) -> str:
    expect(0, "", "export", path, "-o", "exported", *flags)
    return Path("exported/report.md").read_text()


def output_of(command: str) -> str:
    command = command.replace("coopref", '"$COOPREF"', 1)
    return subprocess.run(["sh", "-c", command], capture_output=True, text=True).stdout


def test_a_difference_has_its_values_its_clause_and_its_shader() -> None:
    stored = json.loads((FINDINGS / "partial-block.json").read_text())
    result = stored["result"] | {"kind": "non-conformant", "clause": "Section 1.2"}
    report = exported(written("case.json", json.dumps(stored | {"format": 2, "result": result})))
    assert f"- Device: {result['device']}\n- Driver: {result['driver']}\n" in report
    assert "- Kind: non-conformant\n- Clause: Section 1.2\n" in report
    first = re.search(
        r"is (\w+) element (\d+) of (\w+) .*expected (.*), got (.*)", result["detail"]
    )
    assert first
    assert "| {2} | {0} {1} | {3} | {4} |".format(*first.groups()) in report
    assert f"```glsl\n{Path('exported/shader.comp').read_text()}```" in report
    assert "-o host && ./host shader.spv\n" in report


def test_a_crash_has_its_backtrace() -> None:
    stored = json.loads((FINDINGS / "struct-member.json").read_text())
    result = stored["result"] | {"backtrace": ["libdriver.so+0x10 inner", "libdriver.so+0x20"]}
    path = written("case.json", json.dumps(stored | {"format": 2, "result": result}))
    assert "libdriver.so+0x10 inner\nlibdriver.so+0x20\n" in exported(path)
    assert "  at libdriver.so+0x20\n" in expect(0, "", "show", path)


def test_the_command_of_a_compilers_finding_shows_it() -> None:
    expect(1, "", *FAILING_CAMPAIGN)
    report = exported(next(Path("found").glob("*.json")))
    (command,) = re.findall(r"```sh\n(.*)\n```", report)
    assert "the compiler exited with status 1" in output_of(command)


def test_the_page_has_the_shader_the_command_and_what_was_not_reached() -> None:
    flags = ("--profile", "lavapipe", "--json")
    summary = json.loads(expect(1, "", *FAILING_CAMPAIGN, *flags))
    expect(1, "", *FAILING_CAMPAIGN, *flags, "--seed", 2)  # so the page is of a merge
    expect(0, "", "report", "found")
    page = html.unescape(Path("found/report.html").read_text())
    (finding,) = summary["findings"]
    assert f"<pre>{finding['replay']}</pre>" in page
    assert expect(0, "", "show", finding["case"], "--source", "glsl") in page

    expect(0, "", "report", summary["states"][0])
    part = Path("found/report.html").read_text().split("Not reached")[1]
    unreached = {
        f"{row.split('<')[0]}:{name}"
        for row in part.split("<th>")[1:]
        for name in re.findall(r'"feature">(.*?)<', row)
    }
    assert {"scope:workgroup", "decoder:vector"} <= unreached  # which lavapipe lacks
    assert not unreached & summary["devices"][0]["coverage"].keys()
