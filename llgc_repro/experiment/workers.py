"""Where jobs run: here, in local worker processes, or on a Dask cluster."""

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any

import psutil

from llgc_repro.errors import InputError
from llgc_repro.experiment.jobs import Job, Outcome

SECONDS_TO_CONNECT = 5
SECONDS_FOR_A_WORKER = 30


@dataclass
class Workers:
    count: int = 1
    scheduler: str | None = None
    # The most jobs that shared a machine, which slows each one's timings.
    most_sharing: int = 1

    @property
    def mode(self) -> str:
        return "dask" if self.scheduler else "serial" if self.count == 1 else "local workers"

    def run(self, jobs: dict[str, Job]) -> Iterator[tuple[str, list[Outcome]]]:
        """Each job's key and outcomes, in the order that they finish."""
        # Calls without arguments: joblib would scatter those, and they would die with a worker.
        calls = [partial(_keyed, key, job) for key, job in jobs.items()]
        if self.mode == "serial" or not calls:
            yield from (call() for call in calls)
            return
        from joblib import Parallel, delayed

        with self._cluster() if self.scheduler else self._local():
            parallel = Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
            yield from parallel(delayed(call)() for call in calls)

    @contextmanager
    def _local(self) -> Iterator[None]:
        from joblib import effective_n_jobs, parallel_config

        self.most_sharing = effective_n_jobs(self.count)
        try:
            with parallel_config(
                backend="loky", n_jobs=self.count, initializer=_end_with, initargs=(os.getpid(),)
            ):
                yield
        except BrokenExecutor:
            raise InputError(
                "a worker died, perhaps for lack of memory. Finished work is kept: "
                "run again with fewer --jobs to continue."
            ) from None

    @contextmanager
    def _cluster(self) -> Iterator[None]:
        from joblib import parallel_config

        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install distributed") from None
        try:
            client = Client(self.scheduler, timeout=SECONDS_TO_CONNECT)
        except (OSError, ValueError):
            raise InputError(
                f"cannot reach a Dask scheduler at {self.scheduler}. Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from None
        with client:
            self.most_sharing = _most_slots_on_a_host(client)
            try:
                with parallel_config(backend="dask", n_jobs=-1):
                    yield
            except (KilledWorker, CancelledError) as error:
                raise InputError(
                    f"the cluster gave up on a job ({error}). Finished work is kept: check the "
                    "scheduler and the workers' memory, and run again to continue."
                ) from None


def _most_slots_on_a_host(client: Any) -> int:
    try:
        client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
    except TimeoutError:
        address = client.scheduler.address
        raise InputError(
            f"the scheduler has no workers. Start some: dask worker {address}"
        ) from None
    slots: Counter[str] = Counter()
    for address, threads in client.nthreads().items():
        slots[address.rpartition(":")[0]] += threads
    return max(slots.values(), default=1)


def _end_with(parent: int) -> None:
    """A run that is killed outright cannot stop its workers, so each watches for that."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _keyed(key: str, job: Job) -> tuple[str, list[Outcome]]:
    return key, job.run()
