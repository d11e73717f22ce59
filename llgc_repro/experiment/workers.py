"""Where jobs run: here, in local worker processes, or on a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread

import psutil

from llgc_repro.experiment.jobs import Job, Outcome
from llgc_repro.support import progress
from llgc_repro.support.errors import InputError

Done = tuple[int, list[Outcome]]


@dataclass
class Workers:
    count: int = 1
    scheduler: str | None = None
    # The most jobs that shared a machine, which slows each one's timings.
    most_sharing: int = 1

    @property
    def mode(self) -> str:
        return "dask" if self.scheduler else "serial" if self.count == 1 else "local workers"

    def run(self, jobs: list[Job]) -> Iterator[Done]:
        """Each job's place in `jobs` and its outcomes, in the order that they finish."""
        if self.mode == "serial" or not jobs:
            return (_done(*each) for each in enumerate(jobs))
        return self._on_cluster(self.scheduler, jobs) if self.scheduler else self._locally(jobs)

    def _locally(self, jobs: list[Job]) -> Iterator[Done]:
        from joblib import Parallel, delayed, effective_n_jobs, parallel_config  # only for --jobs

        self.most_sharing = effective_n_jobs(self.count)
        try:
            start = {
                "initializer": _start_worker,
                "initargs": (os.getpid(), progress.prints_notices),
            }
            with parallel_config(backend="loky", n_jobs=self.count, **start):
                parallel = Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
                yield from parallel(delayed(_done)(*each) for each in enumerate(jobs))
        except BrokenExecutor:
            raise InputError(
                "a worker died, perhaps for lack of memory. Finished work is kept: "
                "run again with fewer --jobs to continue."
            ) from None

    def _on_cluster(self, address: str, jobs: list[Job]) -> Iterator[Done]:
        try:
            from llgc_repro.experiment.cluster import connect
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install '.[dask]' in a clone.") from None

        with connect(address) as cluster:
            for finished in cluster.run(jobs):
                self.most_sharing = cluster.most_slots_on_a_host
                yield finished


def _start_worker(parent: int, prints_notices: bool) -> None:
    """A run that is killed outright cannot stop its workers, so each watches for that."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    progress.prints_notices = prints_notices
    Thread(target=watch, daemon=True).start()


def _done(place: int, job: Job) -> Done:
    return place, job.run()
