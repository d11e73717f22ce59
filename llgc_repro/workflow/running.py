"""`run` and `report`: from a plan, or from stored results, to a folder of tables and figures."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from llgc_repro.experiment.checkpoints import Checkpoints
from llgc_repro.experiment.folder import RECORD, Folder, writing
from llgc_repro.experiment.plan import Plan
from llgc_repro.experiment.results import (
    STORED_FILES,
    Results,
    read_record,
    read_results,
    require_every_trial,
)
from llgc_repro.experiment.runner import run_plan
from llgc_repro.experiment.workers import Workers
from llgc_repro.progress import stage
from llgc_repro.report.summary import Summary, read_summary, summarise
from llgc_repro.workflow.pages import report_files, write_report

# Where a run in which some method failed goes, if it would otherwise replace whole results.
INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Finished:
    results: Results
    summary: Summary | None  # None if every method failed, and so nothing was written
    folder: Path


def run(plan: Plan, name: str, out: Path, workers: Workers, *, force: bool = False) -> Finished:
    with writing(out, force=force) as folder:
        folder.require_free([RECORD, *STORED_FILES, *report_files([d.name for d in plan.datasets])])
        results = run_plan(plan, name, workers, Checkpoints(folder.checkpoints))
        if results.trials is None or results.trials.empty:
            return Finished(results, None, out)
        summary = summarise(results, results.trials)
        if results.record.failures and folder.has_results and not read_record(out).failures:
            with writing(out / INCOMPLETE, force=force) as aside:
                return _publish(plan, results, summary, aside)
        finished = _publish(plan, results, summary, folder)
        if not results.record.failures:
            shutil.rmtree(folder.checkpoints, ignore_errors=True)
            if (aside := Folder(out / INCOMPLETE, force)).has_results:
                aside.discard()
        return finished


def redraw(path: Path, *, force: bool = False) -> Finished:
    read_record(path)  # before anything is made in a folder that is not ours
    with writing(path, force=force) as folder:
        results = read_results(path)
        if results.trials is None:
            summary = read_summary(path, results.record.files)
        else:
            require_every_trial(path, results.record, results.trials)
            summary = summarise(results, results.trials)
        folder.publish(
            results.record, lambda staging: write_report(results, summary, staging), STORED_FILES
        )
    return Finished(results, summary, path)


def _publish(plan: Plan, results: Results, summary: Summary, folder: Folder) -> Finished:
    if plan.config.imported_names or any(source.path for source in plan.config.dataset):
        place = plan.config_folder.resolve()
        folders = [os.path.relpath(place, folder.path.resolve()), str(place)]
        results = replace(
            results, record=results.record.model_copy(update={"config_folders": folders})
        )

    def write(staging: Path) -> None:
        results.write(staging)
        write_report(results, summary, staging)

    with stage("Drawing"):
        folder.publish(results.record, write)
    return Finished(results, summary, folder.path)
