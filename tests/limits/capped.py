"""Runs the command under caps on memory and time, and makes small inputs for it."""

import ctypes
import json
import os
import resource
import subprocess
from pathlib import Path
from typing import IO, Any

import numpy as np

SANITIZED = os.environ.get("COOPREF_SANITIZE") == "1"
MEMORY = 1 << 30
SECONDS = 120 if SANITIZED else 20
DOUBLING = Path(__file__).parent.parent / "program/doubling.json"
# Its compiler always fails, so its one case is a finding.
FAILING_CAMPAIGN = (
    *("fuzz", "--count", "1", "--jobs", "1", "--reduce-time", "0", "--out", "found"),
    *("--device", "spirv", "--compiler", "false {spirv} {out}"),
)
ONE_TEST = ("suite", "--jobs", "1", "--filter", "load.subgroup_8.f32_8x8_acc.row_major")


def coopref(
    *arguments: object, file_size: int | None = None, stdout: int | IO[str] = subprocess.PIPE
) -> subprocess.CompletedProcess[str]:
    def cap() -> None:
        # Even for root, a file's mode then counts: PR_CAPBSET_DROP of the two CAP_DAC_ rights.
        for right in (1, 2):
            ctypes.CDLL(None).prctl(24, right)
        if not SANITIZED:  # ASan reserves terabytes of addresses
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        if file_size is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

    return subprocess.run(
        [os.environ["COOPREF"], *map(str, arguments)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        errors="replace",
        preexec_fn=cap,
        timeout=SECONDS,
    )


def expect(code: int, cause: str, *arguments: object, file_size: int | None = None) -> str:
    """Gives the standard output."""
    done = coopref(*arguments, file_size=file_size)
    assert done.returncode == code, done.stderr
    assert cause in done.stderr, done.stderr
    return done.stdout


def written(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def case(**changes: Any) -> str:
    return written("case.json", json.dumps(json.loads(DOUBLING.read_text()) | changes))


def profile(name: str = "profile.json", **changes: Any) -> str:
    return written(name, json.dumps({"extends": "lavapipe"} | changes))


def shader(body: str, declarations: str = "", invocations: int = 1, name: str = "k.comp") -> str:
    return written(
        name,
        f"""#version 460
        #extension GL_KHR_cooperative_matrix : enable
        #extension GL_KHR_memory_scope_semantics : enable
        layout(local_size_x = {invocations}) in;
        layout(binding = 0) buffer Out {{ uint x[]; }};
        {declarations}
        void main() {{ {body} }}
        """,
    )


def ones(name: str, *shape: int) -> str:
    np.save(name, np.ones(shape, "f2"))
    return name
