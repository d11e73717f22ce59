"""Local workers and a real Dask cluster on loopback give the accuracies of a plain run."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client

SWEEP = {
    "dataset": ["iris", "wine", "hepatitis"],
    "methods": ["l1", "l0-kmeans", {"graph": "knn", "k": [5, 7, 9], "solver": "iteration"}],
}


def execution():
    return json.loads(Path("out/run.json").read_text("utf-8"))["execution"]


@pytest.fixture
def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(free_address, tmp_path_factory):
    """A scheduler and two workers, each in a folder of its own."""

    def start(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        return subprocess.Popen(
            command, cwd=tmp_path_factory.mktemp("dask"), stderr=subprocess.DEVNULL
        )

    processes = [start("scheduler", "--port", free_address.rpartition(":")[2])]
    processes += [start("worker", free_address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(free_address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield free_address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_local_workers_give_the_same_accuracies(cli, config):
    cli("run", config(**SWEEP), "--jobs", 2, "--out", "out")
    assert execution()["jobs_sharing_a_machine"] == 2
    cli("verify", "out")


def test_a_cluster_gives_the_same_accuracies_though_a_worker_dies(cli, config, cluster, wait_until):
    address, workers = cluster
    command = [sys.executable, "-m", "llgc_repro", "run", config(**SWEEP), "--out", "out"]
    run = subprocess.Popen([*command, "--scheduler", address])
    checkpoints = Path("out/.llgc-repro/checkpoints")
    wait_until(lambda: run.poll() is not None or len(list(checkpoints.glob("[!.]*"))) >= 3)
    workers[0].kill()
    assert len(list(checkpoints.glob("[!.]*"))) < 15, "the worker must die mid-run"
    assert run.wait(120) == 0
    assert execution() == {"mode": "dask", "jobs_sharing_a_machine": 2, "jobs_resumed": 0}
    cli("verify", "out")


def test_an_unreachable_scheduler_gets_a_message(cli, config, free_address, monkeypatch):
    monkeypatch.setattr("llgc_repro.experiment.workers.SECONDS_TO_CONNECT", 0.5)
    message = cli("run", config(), "--scheduler", free_address, status=2)
    assert f"cannot reach a Dask scheduler at {free_address}" in message
