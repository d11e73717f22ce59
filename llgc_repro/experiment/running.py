"""`run`: from a plan to a folder of results, tables and figures."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from llgc_repro.experiment.checkpoints import Checkpoints
from llgc_repro.experiment.folder import RECORD, Folder, writing
from llgc_repro.experiment.gathering import planned_record
from llgc_repro.experiment.plan import Plan
from llgc_repro.experiment.record import RunRecord
from llgc_repro.experiment.replacing import require_nothing_lost
from llgc_repro.experiment.results import STORED_FILES, Results, read_record
from llgc_repro.experiment.run import run_plan
from llgc_repro.experiment.workers import Workers
from llgc_repro.report.pages import report_files, write_report
from llgc_repro.report.summaries import Summary, summarise
from llgc_repro.support.errors import InputError
from llgc_repro.support.progress import stage

# Where a run in which some method failed goes, if it would otherwise replace whole results.
INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Finished:
    results: Results
    summary: Summary | None  # None if every method failed, and so nothing was written
    folder: Path


def run(
    plan: Plan,
    name: str,
    out: Path,
    workers: Workers,
    *,
    force: bool = False,
    fresh: bool = False,
    predictions: bool = False,
) -> Finished:
    with writing(out, force=force) as folder:
        _require_room(plan, name, folder)
        checkpoints = Checkpoints(folder.checkpoints, fresh)
        plan = replace(plan, checkpoints=checkpoints)
        results = run_plan(plan, name, workers, predictions=predictions)
        if results.trials is None or results.trials.empty:
            return Finished(results, None, out)
        summary = summarise(results)
        if _fails_anew(results.record, folder):
            with writing(out / INCOMPLETE, force=force) as aside:
                return _publish(plan, results, summary, aside)
        finished = _publish(plan, results, summary, folder)
        checkpoints.remove_unused()
        aside = Folder(out / INCOMPLETE, force)
        if aside.has_results and not results.record.failures:
            aside.discard()
        return finished


def _require_room(plan: Plan, name: str, folder: Folder) -> None:
    """Refuse, before any work, to lose what the folder holds."""
    require_nothing_lost(folder, _located(planned_record(plan, name), plan, folder))
    datasets = [dataset.name for dataset in plan.datasets]
    folder.require_free([RECORD, *STORED_FILES, *report_files(datasets)])


def _fails_anew(record: RunRecord, folder: Folder) -> bool:
    """Whether these results have a gap where those in the folder have none."""
    if not record.failures or not folder.has_results:
        return False
    try:
        earlier = read_record(folder.path)
    except InputError:  # which only --force gets past
        return False
    failed = {(each.dataset, each.method, each.scale) for each in record.failures}
    return not earlier.failures or bool(failed & earlier.finished)


def _located(record: RunRecord, plan: Plan, folder: Folder) -> RunRecord:
    """With the place of the config's own files, where `verify` will look for them."""
    if not plan.config.files and not plan.config.runs_own_code:
        return record
    place = plan.config_folder.resolve()
    folders = [os.path.relpath(place, folder.path.resolve()), str(place)]
    return record.model_copy(update={"config_folders": folders})


def _publish(plan: Plan, results: Results, summary: Summary, folder: Folder) -> Finished:
    results = replace(results, record=_located(results.record, plan, folder))

    def write(staging: Path) -> None:
        results.write(staging)
        write_report(results, summary, staging)

    with stage("Drawing"):
        folder.publish(results.record, write)
    return Finished(results, summary, folder.path)
