"""Spreads a fuzzing campaign over Dask workers. It needs the extra `coopref[cluster]`."""

import ctypes
import json
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from distributed import Client

from coopref import _command
from coopref._core import Error, InvalidInput, Unsupported

__all__ = ["fuzz"]

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


def fuzz(
    client: Client,
    *,
    device: str,
    count: int,
    shards: int,
    out: str | os.PathLike[str],
    seed: int = 1,
    flags: Sequence[str] = (),
) -> dict[str, Any]:
    """Runs `coopref fuzz` in shards, and returns what `coopref merge --json` makes of them.

    Each worker that has the resource GPU=1 runs one shard at a time. If its environment sets
    COOPREF_GPU=N, it uses `device`:N. All workers must see the folder `out`. A shard whose worker
    dies goes on elsewhere from where it was, and so does a second call with the same arguments.
    `flags` go to each `coopref fuzz`.
    """
    if shards < 1:
        raise InvalidInput(f"shards must be at least 1, not {shards}")
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    if not any(worker["resources"].get("GPU", 0) >= 1 for worker in workers):
        raise InvalidInput("client has no worker that was started with --resources GPU=1")

    whole = Path(out).absolute()
    parts = [str(whole / f"shard-{i + 1}-of-{shards}") for i in range(shards)]
    campaign = ["--seed", str(seed), "--count", str(count), *flags]
    shard_flags = [
        [*campaign, "--shard", f"{i + 1}/{shards}", "--out", part] for i, part in enumerate(parts)
    ]
    # A retry covers the moment in which a dying shard still holds its folder.
    done = client.map(
        _run_shard, shard_flags, device=device, resources={"GPU": 1}, retries=2, pure=False
    )
    for shard in done:
        shard.result()
    merged = client.submit(_run, ["merge", *parts, "--out", str(whole), "--json"], pure=False)
    summary: dict[str, Any] = json.loads(merged.result())
    return summary


def _run_shard(flags: list[str], device: str) -> None:
    index = os.environ.get("COOPREF_GPU")
    _run(["fuzz", "--device", device if index is None else f"{device}:{index}", *flags])


def _run(arguments: list[str]) -> str:
    process = subprocess.run(
        [_command.PATH, *arguments],
        capture_output=True,
        text=True,
        env=_command.environment(),
        # Should the worker be killed, its shard must let go of the GPU and the folder.
        preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
    )
    if process.returncode not in (0, 1):  # 1 is for findings
        error = {2: InvalidInput, 4: Unsupported}.get(process.returncode, Error)
        raise error(f"coopref {arguments[0]} ended with {process.returncode}: {process.stderr}")
    return process.stdout
