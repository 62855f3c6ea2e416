"""Spreads a fuzzing campaign over Dask workers. It needs the extra `coopref[cluster]`."""

import argparse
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
    if not os.fspath(out):
        raise InvalidInput("out is empty")
    if isinstance(flags, str):
        raise InvalidInput(f"flags must be a list of words, not {flags!r}")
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
    # The folders may hold other campaigns too.
    states = [shard.result() for shard in done]
    merge = ["merge", *states, "--out", str(whole), *_merge_flags(flags)]
    summary: dict[str, Any] = client.submit(_run, merge, pure=False).result()
    return summary


def _merge_flags(flags: Sequence[str]) -> list[str]:
    """Those that `merge` shares with `fuzz`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--examples")
    given, _ = parser.parse_known_args(flags)
    return ["--strict"] * given.strict + (["--examples", given.examples] if given.examples else [])


def _run_shard(flags: list[str], device: str) -> str:
    """The last of the flags is its folder. Returns the file of its state."""
    index = os.environ.get("COOPREF_GPU")
    summary = _run(["fuzz", "--device", device if index is None else f"{device}:{index}", *flags])
    # JSON cannot hold a folder's name that is not UTF-8.
    return str(Path(flags[-1], Path(summary["states"][0]).name))


def _run(arguments: list[str]) -> Any:
    process = subprocess.run(
        [_command.PATH, *arguments, "--json"],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=_command.environment(),
        # Should the worker be killed, its shard must let go of the GPU and the folder.
        preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
    )
    if process.returncode not in (0, 1):  # 1 is for findings
        error = {2: InvalidInput, 4: Unsupported}.get(process.returncode, Error)
        raise error(f"coopref {arguments[0]} ended with {process.returncode}: {process.stderr}")
    return json.loads(process.stdout)
