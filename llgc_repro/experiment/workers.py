"""Where jobs run: in this process, in several local ones, or on a Dask cluster.

On a cluster, a job travels as bytes that only its worker unpickles. So the scheduler needs no
llgc-repro, and a worker without it fails the job with a plain `ImportError`. A user's own modules
travel with it, since a worker that imported them once would not see them change.

Dask is an extra, and so is imported only when it is asked for.
"""

import logging
import os
import pickle
import time
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from threading import Thread
from typing import Any
from uuid import uuid4

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from llgc_repro.experiment.jobs import Job, Outcome, Task
from llgc_repro.methods.user_code import modules_beside, running
from llgc_repro.support import progress
from llgc_repro.support.errors import InputError

SECONDS_TO_CONNECT = 5
SECONDS_FOR_A_WORKER = 30
SECONDS_BETWEEN_CHECKS = 0.02
SECONDS_FOR_A_RESULT = 0.5
# Jobs carry their data, so only so many for each slot wait on the scheduler.
JOBS_SENT_PER_SLOT = 4
KEPT = "Finished work is kept: run again to continue."

Finished = Iterator[tuple[int, list[Outcome]]]  # each job's place and outcomes, as they come


@dataclass
class Workers:
    count: int = 1
    scheduler: str | None = None
    most_sharing: int = 1  # the most jobs that shared a machine, which slows each one's timings

    @property
    def mode(self) -> str:
        return "dask" if self.scheduler else "serial" if self.count == 1 else "local workers"

    def finish(self, jobs: list[Job], title: str) -> Iterator[tuple[Task, Outcome]]:
        with progress.stage(title, len(jobs)) as advance:
            for place, outcomes in self.run(jobs):
                yield from zip(jobs[place].tasks, outcomes, strict=True)
                advance(1)

    def run(self, jobs: list[Job]) -> Finished:
        if self.mode == "serial" or not jobs:
            yield from enumerate(job.run() for job in jobs)
        elif self.scheduler:
            with _connected(self.scheduler) as client:
                yield from self._on_cluster(client, jobs)
        else:
            yield from self._locally(jobs)

    def _locally(self, jobs: list[Job]) -> Finished:
        self.most_sharing = effective_n_jobs(self.count)
        # joblib reuses processes that were started alike, and those hold a user's old modules.
        token = uuid4().hex if any(job.imports for job in jobs) else ""
        start = os.getpid(), progress.prints_notices, token
        work = delayed(lambda place, job: (place, job.run()))
        try:
            with parallel_config("loky", n_jobs=self.count, initializer=_begin, initargs=start):
                parallel = Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
                yield from parallel(work(place, job) for place, job in enumerate(jobs))
        except BrokenExecutor:
            raise InputError(
                f"a worker died, perhaps for lack of memory. Use fewer --jobs. {KEPT}"
            ) from None

    def _on_cluster(self, client: Any, jobs: list[Job]) -> Finished:
        """A job that fails is reported when the others are done."""

        def run(pickled: bytes) -> Any:  # a local function, which is sent whole and not by name
            return pickle.loads(pickled).run()

        unsent, futures, failures = list(reversed(range(len(jobs)))), dict[int, Any](), []
        while unsent or futures:
            slots = self._wait_for_slots(client, futures.values())
            while unsent and len(futures) < JOBS_SENT_PER_SLOT * slots:
                place = unsent.pop()
                futures[place] = client.submit(run, _packed(jobs[place]), key=f"llgc-{uuid4().hex}")
            time.sleep(SECONDS_BETWEEN_CHECKS)
            for place in [place for place, future in futures.items() if future.done()]:
                try:
                    yield place, futures[place].result(timeout=SECONDS_FOR_A_RESULT)
                except TimeoutError:  # its worker was lost with the result, and it runs again
                    continue
                except (OSError, CancelledError):
                    raise
                except Exception as error:
                    failures.append(_explain(error, jobs[place]))
                futures.pop(place).release()
        if failures:
            raise InputError(f"{failures[0]} {KEPT}")

    def _wait_for_slots(self, client: Any, futures: Collection[Any]) -> int:
        """The jobs that the workers can run at once. It gives up if there are none for long."""
        deadline = time.monotonic() + SECONDS_FOR_A_WORKER
        while time.monotonic() < deadline:
            if client.status != "running":
                raise ConnectionError
            slots_of_host: Counter[str] = Counter()
            for worker, threads in client.nthreads().items():
                slots_of_host[worker.rpartition(":")[0]] += threads
            if slots_of_host or any(future.done() for future in futures):
                self.most_sharing = max([self.most_sharing, *slots_of_host.values()])
                return slots_of_host.total()
            progress.notify_once(f"Waiting up to {SECONDS_FOR_A_WORKER} s for a Dask worker.")
            time.sleep(SECONDS_BETWEEN_CHECKS)
        raise InputError(
            f"the scheduler has no workers. Start some with `dask worker {self.scheduler}`. If "
            f"they died, a job may need more memory than they have. {KEPT}"
        )


def _begin(parent: int, prints_notices: bool, token: str) -> None:
    """A run that is killed outright cannot stop its workers, so each watches for that."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    if prints_notices:
        progress.start_printing()
    Thread(target=watch, daemon=True).start()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A client of a scheduler of our version. Another may accept us, and then drop every job."""
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask: pip install '.[dask]' in a clone.")
    import distributed

    with _quiet_dask(), ExitStack() as stack:
        try:
            client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
            stack.enter_context(client)
            theirs = client.sync(client.scheduler.versions)["packages"]["distributed"]
        except (OSError, ValueError):
            raise InputError(
                f"cannot reach a Dask scheduler at {address}. Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from None
        except Exception as error:  # Dask's protocol changes freely, and so fails in any way
            theirs = f"it answered: {error}"
        if theirs != distributed.__version__:
            raise InputError(
                f"the scheduler has another version of Dask ({theirs}). Install `distributed` "
                f"{distributed.__version__} there and on the workers, as on this machine."
            )
        try:
            yield client
        except (OSError, CancelledError):
            raise InputError(f"lost the Dask scheduler at {address}. {KEPT}") from None


def _packed(job: Job) -> bytes:
    import cloudpickle

    modules = {module for part in job.imports for module in modules_beside(part.target)}
    remedy = ". Make such objects inside your function, not at the top of its module."
    with ExitStack() as undo, running(f"sending {job} to the workers", remedy):
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(job)


def _explain(error: Exception, job: Job) -> str:
    from distributed import KilledWorker

    if isinstance(error, KilledWorker):
        return f"{job} killed each worker that ran it, perhaps for lack of memory."
    if isinstance(error, ImportError | AttributeError):
        return (
            f"a worker cannot load {job} ({error}). Install this version of llgc-repro, and the "
            "libraries that your own methods use, on every worker."
        )
    return f"{job} failed on a worker: {str(error).rstrip('.') or repr(error)}."


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask logs a traceback for each fault that we put into words."""
    with ExitStack() as undo, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="distributed")
        for logger in map(logging.getLogger, ("distributed", "distributed.client", "tornado")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield
