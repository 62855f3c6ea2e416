import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster

import coopref
from coopref import _command, cluster

COUNT = 400


def on_loopback(**options):
    return LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        **options,
    )


@pytest.fixture(scope="module")
def client():
    with on_loopback(n_workers=2, threads_per_worker=2, resources={"GPU": 1}) as local:
        with Client(local) as connected:
            yield connected


def test_a_campaign_outlives_a_worker(client, tmp_path):
    flags = ["--profile", "sm90-vulkan", "--jobs", "1"]
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    with ThreadPoolExecutor() as pool:
        options = {"device": "emulator", "seed": 7, "count": COUNT, "shards": 4, "flags": flags}
        campaign = pool.submit(cluster.fuzz, client, out=tmp_path / "cluster", **options)
        while not (shards := [p for w in workers for p in w.children() if p.children()]):
            assert not campaign.done(), campaign.result()
            time.sleep(0.005)
        shards[0].suspend()  # so it is surely unfinished, and would hold its folder for ever
        shards[0].parent().kill()
        merged = campaign.result()

    single = ["fuzz", "--device", "emulator", "--seed", "7", "--count", str(COUNT), *flags]
    printed = subprocess.check_output([_command.PATH, *single, "--out", tmp_path / "one", "--json"])
    assert merged | {"states": None} == json.loads(printed) | {"states": None}
    assert merged["cases"] == COUNT


def test_the_result_is_of_this_call_and_its_flags(client, tmp_path):
    flags = ["--compiler", "false {spirv} {out}", "--reduce-time", "0", "--strict", "--examples=4"]
    for seed in (1, 2):
        merged = cluster.fuzz(
            client, device="spirv", seed=seed, count=5, shards=1, out=tmp_path, flags=flags
        )
        assert [device["seed"] for device in merged["devices"]] == [seed]
        assert ["--strict" in finding["replay"] for finding in merged["findings"]] == [True] * 4


def test_a_folders_name_need_not_be_utf8(client, tmp_path):
    out = tmp_path / os.fsdecode(b"caf\xe9")
    for _ in range(2):  # the second call says where it resumes
        assert cluster.fuzz(client, device="emulator", count=2, shards=1, out=out)["cases"] == 2


def test_names_the_argument_that_is_wrong(client, tmp_path):
    with pytest.raises(coopref.InvalidInput, match=r"^shards"):
        cluster.fuzz(client, device="emulator", count=1, shards=0, out=tmp_path)
    with pytest.raises(coopref.InvalidInput, match="metal"):
        cluster.fuzz(client, device="metal", count=1, shards=1, out=tmp_path)
    with on_loopback(n_workers=0) as local, Client(local) as empty:
        with pytest.raises(coopref.InvalidInput, match=r"^client has no worker"):
            cluster.fuzz(empty, device="emulator", count=1, shards=1, out=tmp_path)
