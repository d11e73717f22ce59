"""Local workers, and a real Dask scheduler on loopback with all that can go wrong on it."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import cloudpickle
import pandas as pd
import pytest
from distributed import LocalCluster

from llgc_repro.experiment.workers import Workers
from llgc_repro.support.errors import InputError

SWEEP = {"dataset": ["iris", "wine"], "methods": ["l0-kmeans", {"graph": "knn", "k": [5, 7]}]}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def execution():
    return json.loads(Path("out/run.json").read_text("utf-8"))["execution"]


def stand_in(work):
    """A job that a worker can run without importing the package, which saves each test seconds."""
    return type("Job", (), {"run": staticmethod(work), "__str__": lambda _: "rbf on iris"})()


@pytest.fixture
def cluster():
    """A scheduler with no workers yet, which gives up on a job at its first death."""
    where = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    options = {"allowed_failures": 0, "dashboard": False}
    with LocalCluster(n_workers=0, processes=False, scheduler_kwargs=options, **where) as started:
        yield started


@pytest.fixture
def start_worker(cluster, tmp_path_factory, wait_until):
    """Start worker processes of one slot, each in a folder of its own, after the code `before`."""
    processes = []

    def start(count=1, before=""):
        script = f"{before}\nfrom distributed.cli.dask_worker import main; main()"
        options = [cluster.scheduler_address, "--nthreads", "1", "--no-nanny", *LOOPBACK]
        wanted = len(cluster.scheduler.workers) + count
        for _ in range(count):
            folder = tmp_path_factory.mktemp("worker")
            command = [sys.executable, "-c", script, *options]
            processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        wait_until(lambda: len(cluster.scheduler.workers) == wanted)
        return processes[-count:]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def run_on(cluster, *works):
    jobs = [stand_in(work) for work in works]
    with patch("llgc_repro.experiment.workers._packed", cloudpickle.dumps):
        yield from Workers(scheduler=cluster.scheduler_address).run(jobs)


def test_local_workers_give_the_same_accuracies(cli, config):
    cli("run", config(**SWEEP), "--jobs", 2, "--out", "out")
    assert execution()["jobs_sharing_a_machine"] == 2
    cli("verify", "out")


def test_local_workers_do_not_keep_own_code_from_an_earlier_run(cli, config):
    code = "import llgc_repro\ndef graph(x): return llgc_repro.build_graph(x, 'knn', k={})"
    for k in (3, 40):
        Path("edited.py").write_text(code.format(k))
        cli("run", config(methods=["edited:graph", {"graph": "knn", "k": k}]), "--out", k, "-j", 2)
        del sys.modules["edited"]
        assert pd.read_csv(f"{k}/ranking.csv")["mean"].nunique() == 1


def test_a_run_that_loses_all_workers_ends_and_continues_later(
    cli, config, cluster, start_worker, monkeypatch
):
    monkeypatch.setattr("llgc_repro.experiment.workers.SECONDS_FOR_A_WORKER", 0.3)
    cluster.scheduler.allowed_failures = 3
    dying = (
        "import os, time, llgc_repro.experiment.jobs as j; run, lives = j.Job.run, [1, 1]\n"
        "die = lambda: time.sleep(1) or os._exit(1)\n"
        "j.Job.run = lambda job: lives.pop() and run(job) if lives else die()"
    )
    start_worker(before=dying)
    command = "run", config(**SWEEP), "--out", "out", "--scheduler", cluster.scheduler_address
    assert "has no workers" in cli(*command, status=2)
    start_worker()
    cli(*command)
    assert execution() == {"mode": "dask", "jobs_sharing_a_machine": 1, "jobs_resumed": 2}
    cli("verify", "out")


def test_jobs_run_on_one_slot_and_on_workers_that_join_later(cluster, start_worker, tmp_path):
    def meet():
        """Return once a second worker is running a job too."""
        import time

        (tmp_path / str(os.getpid())).touch()
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.01)
        return os.getpid()

    with ThreadPoolExecutor() as background:
        finished = background.submit(dict, run_on(cluster, *[meet] * 8))
        workers = start_worker() + start_worker()
        assert set(finished.result(60).values()) == {worker.pid for worker in workers}


def test_a_job_that_kills_workers_is_named_once_the_others_are_done(cluster, start_worker):
    start_worker(2)
    finished = {}
    with pytest.raises(InputError, match="rbf on iris killed each worker"):
        finished.update(run_on(cluster, lambda: os._exit(1), lambda: "done"))
    assert finished == {1: "done"}


def test_a_lost_workers_jobs_run_again_on_the_others(cluster, start_worker):
    cluster.scheduler.allowed_failures = 3
    doomed, spared = (worker.pid for worker in start_worker(2))

    def work():
        return os._exit(1) if os.getpid() == doomed else os.getpid()

    assert list(dict(run_on(cluster, *[work] * 6)).values()) == [spared] * 6
    assert len(cluster.scheduler.workers) == 1


def test_own_code_goes_with_its_jobs_and_is_never_stale(cli, config, cluster, start_worker):
    start_worker()
    Path("sent.py").write_text(
        "import sent_k, llgc_repro\n"
        "def graph(x): return llgc_repro.build_graph(x, 'knn', k=sent_k.K)"
    )
    for k in (3, 40):
        Path("sent_k.py").write_text(f"K = {k}")
        path = config(methods=["sent:graph", {"graph": "knn", "k": k}])
        cli("run", path, "--out", k, "--scheduler", cluster.scheduler_address)
        del sys.modules["sent"], sys.modules["sent_k"]
        assert pd.read_csv(f"{k}/ranking.csv")["mean"].nunique() == 1
    Path("sent_k.py").write_text("K = 0")
    printed = cli("run", path, "--scheduler", cluster.scheduler_address, status=1)
    assert "sent.py, line 2" in printed


def test_a_worker_without_the_package_gets_a_message(cli, config, cluster, start_worker):
    start_worker(before="import sys; sys.modules['llgc_repro'] = None")
    message = cli("run", config(), "--scheduler", cluster.scheduler_address, status=2)
    assert "a worker cannot load rbf on iris" in message


def test_a_lost_scheduler_gets_a_message(cluster, monkeypatch, wait_until):
    monkeypatch.setattr("llgc_repro.experiment.workers.SECONDS_TO_CONNECT", 1)
    waiting = []
    monkeypatch.setattr("llgc_repro.support.progress.notify_once", waiting.append)
    with ThreadPoolExecutor() as background:
        finished = background.submit(dict, run_on(cluster, print))
        wait_until(lambda: waiting)
        cluster.close()
        with pytest.raises(InputError, match="lost the Dask scheduler"):
            finished.result(60)


@pytest.mark.parametrize(
    ("operation", "answer", "message"),
    [
        ("versions", lambda: {"packages": {"distributed": "2024.1.0"}}, "(2024.1.0)"),
        ("identity", lambda: {}, "another version"),  # older ones take no `n_workers`
    ],
)
def test_a_scheduler_of_another_version_gets_a_message(
    cli, config, cluster, operation, answer, message
):
    cluster.scheduler.handlers[operation] = answer
    assert message in cli("run", config(), "--scheduler", cluster.scheduler_address, status=2)


def test_an_unreachable_scheduler_gets_a_message(cli, config, monkeypatch):
    monkeypatch.setattr("llgc_repro.experiment.workers.SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        message = cli("run", config(), "--scheduler", address, status=2)
    assert f"cannot reach a Dask scheduler at {address}" in message
