"""Real programs run unmodified on the driver, and ggml gets the bits of an H100."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from coopref import _command

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
COOPREF = _command.PATH.resolve()
BUILD = COOPREF.parents[1]

# The results that differ from the GPU's. docs/explanation/functions.md says why.
INEXACT = {
    "coopmat2": [],
    "khr": [
        "fused_attention",
        "layer",
        "layer.4-attention",
        "layer.5-residual",
        "layer.6-norm",
        "layer.7-gate",
        "layer.7-up",
        "layer.8-swiglu",
    ],
}


@pytest.fixture(autouse=True)
def _with_clients(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """The packages from PyPI bring no loader."""
    loader = Path(sys.prefix, "lib/libvulkan.so.1")
    for name in ("libvulkan.so", "libvulkan.so.1"):
        (tmp_path / name).symlink_to(loader)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "clients"))
    monkeypatch.chdir(tmp_path)


def emulate(flags: list[object], *command: object, code: int = 0) -> dict:
    line = [COOPREF, "emulate", "--report", "report.json", *flags, "--", *command]
    assert subprocess.run(list(map(str, line))).returncode == code
    return json.loads(Path("report.json").read_text())


def ggml(flags: list[object], prefix: str = "", code: int = 0) -> dict:
    job = [sys.executable, HERE / "clients/ggml_jobs.py", BUILD / "llama/lib", "out", prefix]
    return emulate(["--profile", "sm90-vulkan", *flags], *job, code=code)


@pytest.mark.parametrize("path", INEXACT)
def test_ggml_gets_the_bits_of_an_h100(path: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GGML_VK_DISABLE_HOST_VISIBLE_VIDMEM", "1")
    if path == "khr":
        monkeypatch.setenv("GGML_VK_DISABLE_COOPMAT2", "1")
    ggml(["--suppressions", EXAMPLES / "ggml.supp"])
    recorded = list((BUILD / "ggml" / path).iterdir())
    assert len(recorded) == 23
    differing = [x.stem for x in recorded if x.read_bytes() != Path("out", x.name).read_bytes()]
    assert sorted(differing) == INEXACT[path]


def test_a_dispatch_of_ggml_is_captured_and_replayed() -> None:
    flags: list[object] = ["--capture", "captures", "--capture-kernel", "*"]
    assert ggml(flags, "fused_soft_max")["dispatches"] == 1
    (capture,) = Path("captures").iterdir()
    subprocess.run([COOPREF, "exec", capture, "--save", "3=replayed.bin"], check=True)
    recorded = BUILD / "ggml/coopmat2/fused_soft_max.bin"
    assert Path("replayed.bin").read_bytes() == recorded.read_bytes()


def test_ggml_has_its_breach_without_the_suppressions() -> None:
    findings = ggml([], "fused_attention", code=3)["findings"]
    assert {each["rule"] for each in findings} == {"integer-division"}
    assert findings[0]["kernel"].startswith("flash_attn")


@pytest.mark.parametrize("client", ["ncnn", "slangpy", "iree"])
def test_a_python_client_computes_on_the_driver(client: str) -> None:
    report = emulate(
        ["--profile", "sm90-vulkan"], sys.executable, HERE / f"clients/{client}_job.py"
    )
    assert report["dispatches"] > 0


def test_the_example_passes_under_ctest() -> None:
    definitions = [f"-DCOOPREF={COOPREF}", f"-DPython_EXECUTABLE={sys.executable}"]
    subprocess.run(["cmake", "-GNinja", *definitions, EXAMPLES / "emulate"], check=True)
    subprocess.run(["ctest", "--output-on-failure", "--no-tests=error"], check=True)


def test_the_example_races_without_its_barrier() -> None:
    source = (EXAMPLES / "emulate/test_row_sums.py").read_text()
    Path("test_racy.py").write_text(source.replace("workgroupBarrier();", ""))
    report = emulate(["--profile", "rdna3"], sys.executable, "-m", "pytest", "test_racy.py", code=3)
    assert {"data-race", "needless-layout"} <= {each["rule"] for each in report["findings"]}


def test_the_suite_passes_under_the_validation_layer() -> None:
    suite = [COOPREF, "suite", "--device", "vulkan", "--validate", "--strict", "--jobs", "1"]
    emulate(["--profile", "sm90-vulkan"], *suite, "--shard", "1/16")


def test_the_emulated_device_is_no_evidence() -> None:
    emulate(["--profile", "xe2"], COOPREF, "probe", "--device", "vulkan", "-o", "probed.json")
    forms = json.loads(Path("probed.json").read_text())["forms"]
    assert {form["evidence"] for form in forms} == {"assumed"}


def test_a_pass_on_the_emulated_device_shows_no_finding_fixed() -> None:
    finding = HERE.parent / "known/lavapipe/shared-alignment.json"
    retrial = [COOPREF, "run", finding, "--device", "vulkan"]
    printed = subprocess.check_output([COOPREF, "emulate", "--profile", "lavapipe", "--", *retrial])
    assert b"does not show it fixed" in printed


def test_the_driver_shares_nothing_but_its_entry_points_with_a_process() -> None:
    def listed(*command: str) -> list[str]:
        driver = BUILD / "lib/libcoopref_vulkan.so"
        return subprocess.check_output([*command, driver], text=True).splitlines()

    exported = [line.split()[-1] for line in listed("nm", "--dynamic", "--defined-only")]
    assert [name[:6] for name in exported] == ["vk_icd"] * 3
    libraries = [os.path.basename(line.split()[0]) for line in listed("ldd")]
    assert "coopref_vulkan-libstdc++.so.6" in libraries
    assert not [name for name in libraries if name.startswith(("libstdc++", "libtbb", "libSPIRV"))]
