"""From what each curve gave to the record, tables and pictures of a run."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from llgc_repro.auto import Auto
from llgc_repro.experiment.checkpoints import imported_versions
from llgc_repro.experiment.datasets import Dataset
from llgc_repro.experiment.environment import library_versions
from llgc_repro.experiment.jobs import Outcome
from llgc_repro.experiment.pictures import project, two_moons
from llgc_repro.experiment.plan import Plan
from llgc_repro.experiment.record import DatasetRecord, Execution, Mark, Remark, RunRecord
from llgc_repro.experiment.results import OPTIONAL_COLUMNS, TABLES, Results, rounded
from llgc_repro.experiment.splits import Split, shortfall
from llgc_repro.methods.imported import Imported
from llgc_repro.methods.variants import Curve
from llgc_repro.numerics.scaling import Scaler
from llgc_repro.tables.classes import UNLABELLED

MOST_DATASETS_DRAWN = 8
MOST_GRAPHS_DRAWN = 6


@dataclass(frozen=True, eq=False)
class Measured:
    dataset: Dataset
    curve: Curve
    scale: str
    outcome: Outcome

    @property
    def keys(self) -> dict[str, Any]:
        return {"dataset": self.dataset.name, "method": self.curve.name, "scale": self.scale}


def gather(plan: Plan, name: str, measured: list[Measured], execution: Execution) -> Results:
    record = planned_record(plan, name)
    record.execution = execution
    approximate: dict[str, set[str]] = defaultdict(set)
    for each in measured:
        record.notes += [Remark(**each.keys, message=note) for note in each.outcome.notes]
        if each.outcome.failure:
            record.failures.append(Remark(**each.keys, message=each.outcome.failure))
        elif each.outcome.build["approximate"]:
            approximate[each.dataset.name].add(each.curve.name)
    record.approximate_search = {key: sorted(methods) for key, methods in approximate.items()}
    finished = [each for each in measured if not each.outcome.failure]
    record.hardware = sorted({each.outcome.build["machine"] for each in finished})
    graphs = [each.keys | each.outcome.graph for each in finished if each.outcome.graph]
    return Results(
        record,
        _trials(plan, finished),
        _splits(plan),
        _table("builds", [each.keys | each.outcome.build for each in finished]),
        _table("graphs", graphs),
        _pictures(plan, finished),
        _predictions(plan, finished),
    )


def planned_record(plan: Plan, name: str) -> RunRecord:
    """All of the record that is known before any work is done."""
    revisions = {curve.name: revision_of(curve) for curve in plan.config.methods}
    return RunRecord(
        name=name,
        config=plan.config.resolved(),
        datasets=[_dataset_record(plan, dataset) for dataset in plan.datasets],
        samplings=plan.samplings,
        revisions={method: revision for method, revision in revisions.items() if revision > 1},
        suggestions_revision=Auto.revision if plan.asks_auto else 1,
        marks=[
            Mark(dataset=dataset.name, sampling=sampling, labels=count, reason=reason)
            for dataset in plan.datasets
            for sampling in plan.samplings
            for count in plan.label_counts(dataset)
            if (reason := shortfall(dataset.classes, sampling, count))
        ],
        failures=[],
        approximate_search={},
        execution=Execution(),
        versions=library_versions() | imported_versions(plan.config.imports),
        hardware=[],
    )


def revision_of(curve: Curve) -> int:
    """A selection's rises with that of any kind of method in it."""
    kinds = {type(variant.method) for variant in curve.variants}
    return 1 + sum(kind.revision - 1 for kind in kinds)


def _dataset_record(plan: Plan, dataset: Dataset) -> DatasetRecord:
    rows, features = dataset.encoded.shape
    return DatasetRecord(
        name=dataset.name,
        title=dataset.title,
        rows=rows,
        features=features,
        class_sizes=np.bincount(dataset.classes[dataset.classes != UNLABELLED]).tolist(),
        checksum=dataset.checksum,
        label_counts=plan.label_counts(dataset),
        repeats=plan.repeats(dataset),
    )


def _table(name: str, rows: list[dict[str, Any]]) -> pd.DataFrame:
    columns, optional = TABLES[name], OPTIONAL_COLUMNS.get(name)
    if optional and any(optional in row for row in rows):
        return rounded(pd.DataFrame(rows, columns=[*columns, optional]).fillna({optional: ""}))
    return rounded(pd.DataFrame(rows, columns=columns))


def _split_keys(split: Split) -> dict[str, Any]:
    return {"sampling": split.sampling, "labels": split.labels, "repeat": split.repeat}


def _trials(plan: Plan, measured: list[Measured]) -> pd.DataFrame:
    rows = []
    for each in measured:
        keys, splits = each.keys, plan.splits[each.dataset.name]
        for split, trial in zip(splits, each.outcome.trials, strict=True):
            rows.append(keys | _split_keys(split) | trial)
    return _table("trials", rows)


def _splits(plan: Plan) -> pd.DataFrame:
    rows = []
    for dataset in plan.datasets:
        for split in plan.splits[dataset.name]:
            keys = {"dataset": dataset.name} | _split_keys(split)
            for place, row in enumerate(split.rows.tolist()):
                rows.append(keys | {"row": row})
                if split.given is not None:
                    rows[-1]["given"] = dataset.class_names[split.given[place]]
    return _table("splits", rows)


def _predictions(plan: Plan, measured: list[Measured]) -> pd.DataFrame | None:
    """A row for each row of each trial, if the jobs kept them."""
    tables = []
    for each in measured:
        if not each.outcome.predictions:
            return None
        splits, size = plan.splits[each.dataset.name], len(each.dataset.classes)
        names = np.array([*each.dataset.class_names, None])  # the last is for no class
        predicted, confidences = map(np.concatenate, zip(*each.outcome.predictions, strict=True))
        keys = pd.DataFrame([each.keys | _split_keys(split) for split in splits])
        rows = np.arange(size)
        table = keys.loc[keys.index.repeat(size)].assign(
            row=np.tile(rows, len(splits)),
            labelled=np.concatenate([np.isin(rows, split.rows) for split in splits]),
            actual=names[np.tile(each.dataset.classes, len(splits))],
            predicted=names[predicted],
            confidence=confidences,
        )
        tables.append(table)
    return pd.concat(tables, ignore_index=True) if tables else None


def _pictures(plan: Plan, measured: list[Measured]) -> dict[str, np.ndarray]:
    """Arrays named by the places of their data set and their method in the config."""
    pictures = two_moons() if plan.config.moons else {}
    methods = [curve.name for curve in plan.config.methods]
    for place, dataset in enumerate(plan.datasets[:MOST_DATASETS_DRAWN]):
        first_of_kind: dict[object, Measured] = {}
        for each in measured:
            if each.dataset is dataset and each.outcome.edges:
                graph = each.curve.variants[0].method.shared_graph
                kind = graph.target if isinstance(graph, Imported) else type(graph)
                first_of_kind.setdefault(kind, each)
        if first_of_kind:
            scaler = Scaler.fit(dataset.features, plan.config.scale[0])
            points = project(scaler.transform(dataset.features))
            pictures[f"points-{place}"] = points.astype(np.float16)
            pictures[f"classes-{place}"] = dataset.classes.astype(np.int16)
        for each in list(first_of_kind.values())[:MOST_GRAPHS_DRAWN]:
            edges = np.array(each.outcome.edges, dtype=np.uint16)
            pictures[f"edges-{place}-{methods.index(each.curve.name)}"] = edges
    return pictures
