"""A campaign blames a device for its own faults alone, keeps all that tells of them, and leaves
nothing behind."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from capped import DOUBLING, FAILING_CAMPAIGN, ONE_TEST, coopref, expect, profile, written

SPIRV = ("--device", "spirv", "--profile", "lavapipe")
FUZZ = ("fuzz", *SPIRV, "--count", "1", "--jobs", "1", "--reduce-time", "0", "--out", "found")
EMULATOR = ("fuzz", "--device", "emulator", "--profile", "lavapipe", "--jobs", "2", "--json")
SCRIPT = ("--compiler", "sh compiler.sh {spirv} {out}")
COPY = 'cp "$1" "$2"'


def rows(table: str) -> int:
    with closing(sqlite3.connect(next(Path("found").glob("*.db")))) as state:
        return int(state.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def soon(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return bool(condition())


def test_all_that_a_compiler_prints_is_kept_in_order() -> None:
    written("compiler.sh", "echo one; echo two >&2; echo three >/dev/stderr; echo four; exit 1")
    (finding,) = json.loads(expect(1, "    two\n    three", *FUZZ, *SCRIPT, "--json"))["findings"]
    stored = json.loads(Path(finding["case"]).read_text())["result"]["detail"]
    assert stored.endswith("status 1:\none\ntwo\nthree\nfour")
    # A line of the suite's output stays a line of a baseline.
    assert "\n  # three\n" in expect(1, "", *ONE_TEST, *SPIRV, *SCRIPT)


def test_a_flood_keeps_its_start_and_its_end() -> None:
    written("compiler.sh", "echo first; yes | head -c 5000000; echo last")
    (result,) = json.loads(expect(1, "", "run", DOUBLING, *SPIRV, *SCRIPT, "--json"))["results"]
    assert "did not write {out}:\nfirst\n" in result["detail"]
    assert result["detail"].endswith("y\nlast")
    assert f"[{5_000_011 - 2**20} bytes are left out]" in result["detail"]


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("no-such-compiler", "no-such-compiler"),
        ("kill -TERM $$", "could not run"),
        ('ulimit -f 0; cp "$1" "$2"', "could not run"),
        ('rm "$1" "${1%/*}/in.comp"; rmdir "${1%/*}"; false', "No such file"),
    ],
)
def test_a_broken_machine_leaves_no_verdict(trouble: str, cause: str) -> None:
    written("compiler.sh", f"if [ -e broken ]; then {trouble}; else {COPY}; fi")
    written("broken", "")
    expect(5, cause, *FUZZ, *SCRIPT)
    assert rows("runs") == rows("begun") == 0
    expect(5, cause, "run", DOUBLING, *SPIRV, *SCRIPT)
    expect(5, cause, *ONE_TEST, *SPIRV, *SCRIPT)
    Path("broken").unlink()
    assert "1 pass" in expect(0, "", *FUZZ, *SCRIPT)


def test_no_room_for_a_temporary_file_is_no_crash() -> None:
    written("compiler.sh", COPY)
    expect(5, "in.comp: File too large", "run", DOUBLING, *SPIRV, *SCRIPT, file_size=100)


def test_a_state_that_cannot_grow_names_the_cause() -> None:
    expect(5, "File too large", *EMULATOR, "--count", 200, file_size=100_000)


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_a_compiler_that_hangs_goes_with_its_files(ending: signal.Signals | None) -> None:
    written("compiler.sh", "mktemp; sleep 60 & echo $! >>pids; wait")
    pids, temporary = Path(written("pids", "")), Path("tmp").absolute()
    temporary.mkdir()
    command = [os.environ["COOPREF"], *FUZZ, *SCRIPT, "--timeout", "60" if ending else "0.5"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}) as campaign:
        if ending:
            assert soon(pids.read_text)
            campaign.send_signal(ending)
        assert campaign.wait(60) == (-ending if ending else 1)

    def is_running(pid: str) -> bool:
        try:
            return bool(psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE)
        except psutil.NoSuchProcess:
            return False

    assert pids.read_text() or os.environ["COOPREF_SANITIZE"] == "1"  # which may not get so far
    assert soon(lambda: not any(map(is_running, pids.read_text().split())))
    assert not list(temporary.iterdir())


def test_a_rebuilt_compiler_starts_another_campaign() -> None:
    logged = ("--compiler", "sh compiler.sh {spirv} {out} 2>>log")
    written("compiler.sh", "echo no >&2; exit 1")
    expect(1, "", *FUZZ, *logged)
    written("compiler.sh", "echo no >&2; exit 1")
    expect(1, "Resuming", *FUZZ, *logged)
    written("compiler.sh", COPY)
    assert "1 pass" in expect(0, "", *FUZZ, *logged)


def test_a_compiler_that_changes_stops_its_campaign() -> None:
    written("compiler.sh", "touch -d yesterday compiler.sh; exit 1")
    expect(5, "compiler.sh: it has changed", *FUZZ, *SCRIPT)
    assert rows("runs") == 0


def test_a_smaller_count_gives_the_summary_of_a_fresh_campaign() -> None:
    expect(0, "", *EMULATOR, "--count", 30, "--out", "resumed")
    resumed, fresh = (
        json.loads(expect(0, "", *EMULATOR, "--count", 5, "--out", out))["devices"]
        for out in ("resumed", "fresh")
    )
    assert resumed == fresh


def test_stray_files_in_a_folder_are_passed_over() -> None:
    expect(1, "", *FAILING_CAMPAIGN)
    for folder in (".vscode", "old.json"):
        Path("found", folder).mkdir()
    for name in (".vscode/settings.json", "._a.json", "._campaign-1.db", "Thumbs.db"):
        written(f"found/{name}", "{}")
    Path("found/.#a.json").symlink_to("user@host.1")
    with closing(sqlite3.connect("found/notes.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    next(Path("found").glob("campaign-*.db")).rename("found/renamed.db")
    expect(0, "", "run", "found")
    expect(0, "", *EMULATOR, "--count", 1, "--known", "found")
    expect(0, "", "report", "found")
    assert "1 crash" in expect(1, "", "merge", "found", "--out", "merged")


def test_a_bad_case_does_not_cost_the_others() -> None:
    Path("cases").mkdir()
    written("cases/a.json", "{")
    written("cases/b.json", DOUBLING.read_text().replace('["buffer", "shared"]', '["buffer"]'))
    shutil.copy(DOUBLING, "cases/c.json")
    for flags in ((), ("--device", "emulator")):
        done = coopref("run", "cases", *flags)
        assert (done.returncode, done.stdout) == (2, "cases/c.json: pass (portable case)\n")
        assert "cases/a.json: not valid JSON" in done.stderr
        assert ", in cases/b.json" in done.stderr
    assert "scale(" in expect(2, "a.json", "show", "cases/a.json", "cases/c.json")


def test_a_recorded_crash_is_replayed_as_one() -> None:
    expect(1, "", *FAILING_CAMPAIGN, "--record", "recorded")
    expect(0, "", *FUZZ, "--seed", 2, "--record", "recorded")
    results = json.loads(expect(1, "", "run", "recorded", "--recorded", "--json"))["results"]
    assert [result["verdict"] for result in results] == ["crash", "pass"]


def test_a_damaged_shard_does_not_cost_the_others() -> None:
    expect(1, "", *FAILING_CAMPAIGN)
    written("found/campaign-0.db", "what a failed disk left")
    assert "1 crash" in expect(2, "campaign-0.db", "merge", "found", "gone", "--out", "merged")
    expect(2, "campaign-0.db", "report", "found")
    assert "the compiler exited" in Path("found/report.html").read_text()


def test_text_after_a_nul_is_refused() -> None:
    expect(2, "is NUL", "profiles", written("p.json", '{"extends": "lavapipe"}\0{"junk"'))


def test_a_path_that_is_not_utf8_survives_a_finding_and_its_command() -> None:
    name = profile(os.fsdecode(b"caf\xe9.json"))
    report = json.loads(expect(1, "", *FAILING_CAMPAIGN, "--profile", name, "--json"))
    expect(0, "", "run", "found")
    replay = report["findings"][0]["replay"].replace("coopref", '"$COOPREF"', 1)
    assert b": crash" in subprocess.run(["sh", "-c", replay], capture_output=True).stdout
