"""Jobs on an existing Dask cluster, through Dask's own futures.

A job travels as bytes that only its worker unpickles. So the scheduler needs no llgc-repro, and a
worker without it fails the job with a plain `ImportError`. A user's own modules travel with it,
since a worker that imported them once would not see them change.
"""

import logging
import pickle
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import cloudpickle
import distributed
from distributed import Client, Future, KilledWorker

from llgc_repro.experiment.jobs import Job, Outcome
from llgc_repro.methods.imported import holding_its_code, imported_parts
from llgc_repro.methods.user_code import modules_beside, running
from llgc_repro.support.errors import InputError
from llgc_repro.support.progress import notify_once

SECONDS_TO_CONNECT = 5
SECONDS_FOR_A_WORKER = 30
SECONDS_BETWEEN_CHECKS = 0.5
# Jobs carry their data, so only so many for each slot wait on the scheduler.
JOBS_SENT_PER_SLOT = 4
KEPT = "Finished work is kept: run again to continue."


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    with _quiet_dask():
        try:
            client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"cannot reach a Dask scheduler at {address}. Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from None
        except Exception as error:  # Dask's protocol changes freely, and so fails in any way
            raise _other_version(
                f"the scheduler seems to be of another version ({error})"
            ) from None
        with client:
            try:
                _require_our_version(client)
                yield Cluster(client, address)
            except (OSError, CancelledError):
                raise InputError(f"lost the Dask scheduler at {address}. {KEPT}") from None


class Cluster:
    def __init__(self, client: Client, address: str) -> None:
        self.client, self.address = client, address
        self.most_slots_on_a_host = 1
        self._last_seen_a_worker = time.monotonic()

    def run(self, jobs: list[Job]) -> Iterator[tuple[int, list[Outcome]]]:
        """Each job's place and outcomes. One that fails is reported when the others are done."""
        unsent, sent = list(reversed(range(len(jobs)))), dict[Future, int]()
        ended, failures = SimpleQueue[Future](), []
        while unsent or sent:
            # While some results wait, take them: workers that have left since do not matter.
            slots = self._count_slots() if ended.empty() else 0
            while unsent and len(sent) < JOBS_SENT_PER_SLOT * slots:
                place = unsent.pop()
                future = self._submit(jobs[place])
                future.add_done_callback(ended.put)
                sent[future] = place
            try:
                future = ended.get(timeout=SECONDS_BETWEEN_CHECKS)
                outcomes = future.result(timeout=SECONDS_BETWEEN_CHECKS)
            except Empty:
                continue
            except TimeoutError:  # its worker was lost with the result, and it runs again
                future.add_done_callback(ended.put)
                continue
            except (OSError, CancelledError):
                raise
            except Exception as error:
                failures.append(_explain(error, jobs[sent[future]]))
            else:
                yield sent[future], outcomes
            del sent[future]
            future.release()
        if failures:
            raise InputError(f"{failures[0]} {KEPT}")

    def _submit(self, job: Job) -> Future:
        def run(pickled: bytes) -> Any:  # a local function, which is sent whole and not by name
            return pickle.loads(pickled).run()

        return self.client.submit(run, _packed(job), key=f"llgc-{uuid4().hex}")

    def _count_slots(self) -> int:
        """The jobs that the workers can run at once. It gives up if there are none for long."""
        if self.client.status != "running":
            raise ConnectionError
        slots: Counter[str] = Counter()
        for worker, threads in self.client.nthreads().items():
            slots[worker.rpartition(":")[0]] += threads
        if slots:
            self._last_seen_a_worker = time.monotonic()
            self.most_slots_on_a_host = max(self.most_slots_on_a_host, *slots.values())
        elif time.monotonic() - self._last_seen_a_worker < SECONDS_FOR_A_WORKER:
            notify_once(f"Waiting up to {SECONDS_FOR_A_WORKER} s for a Dask worker.")
        else:
            raise InputError(
                f"the scheduler has no workers. Start some with `dask worker {self.address}`. If "
                f"they died, a job may need more memory than they have. {KEPT}"
            )
        return slots.total()


def _packed(job: Job) -> bytes:
    parts = [part for task in job.tasks for part in imported_parts(task.method)]
    modules = {module for part in parts for module in modules_beside(part.target)}
    tasks = [replace(task, method=holding_its_code(task.method)) for task in job.tasks]
    remedy = ". Make such objects inside your function, not at the top of its module."
    with ExitStack() as undo, running(f"sending {job} to the workers", remedy):
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(replace(job, tasks=tasks))


def _explain(error: Exception, job: Job) -> str:
    if isinstance(error, KilledWorker):
        return f"{job} killed each worker that ran it, perhaps for lack of memory."
    if isinstance(error, ImportError | AttributeError):
        return (
            f"a worker cannot load {job} ({error}). Install this version of llgc-repro, and the "
            "libraries that your own methods use, on every worker."
        )
    return f"{job} failed on a worker: {str(error).rstrip('.') or repr(error)}."


def _require_our_version(client: Client) -> None:
    """A scheduler of another version may accept us, and then drop every job that it is sent."""
    try:
        theirs = client.sync(client.scheduler.versions)["packages"]["distributed"]
    except Exception as error:
        raise _other_version(f"the scheduler did not give its version ({error})") from None
    if theirs != distributed.__version__:
        raise _other_version(f"the scheduler has version {theirs} of Dask")


def _other_version(cause: str) -> InputError:
    return InputError(
        f"{cause}. This machine has {distributed.__version__}: install one version of "
        "`distributed` here, on the scheduler and on the workers."
    )


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask logs a traceback for each fault that we put into words."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="distributed")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
