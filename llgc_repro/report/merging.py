"""One set of results from several that share their splits, or from some of a run's methods."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from llgc_repro.experiment.results import (
    TRIAL_KEYS,
    DatasetRecord,
    Execution,
    Results,
    RunRecord,
    stored_table,
)
from llgc_repro.methods.variants import setting_text
from llgc_repro.report.graph_pictures import graph_places
from llgc_repro.support.errors import InputError

_OF_METHODS = ("trials", "builds", "graphs", "timings")


def picked(results: Results, methods: Collection[str]) -> Results:
    """`results` without any method that is not among `methods`."""
    old = results.record
    entries = [entry for entry in old.config["methods"] if entry["name"] in methods]
    approximate = {
        dataset: kept
        for dataset, used in old.approximate_search.items()
        if (kept := {method: used[method] for method in used if method in methods})
    }
    record = old.model_copy(
        update={
            "config": old.config | {"methods": entries},
            "revisions": {name: old.revisions[name] for name in old.revisions if name in methods},
            "failures": [each for each in old.failures if each.method in methods],
            "notes": [each for each in old.notes if each.method in methods],
            "approximate_search": approximate,
            "highlight": old.highlight if old.highlight in methods else None,
        }
    )
    tables = {name: getattr(results, name) for name in _OF_METHODS}
    own = {name: table[table["method"].isin(methods)] for name, table in tables.items()}
    return replace(
        results,
        record=record,
        pictures=_pictures_for(record, results),
        **{name: table.reset_index(drop=True) for name, table in own.items()},
    )


def merged(runs: Mapping[Path, Results]) -> Results:
    """The methods of all the runs. One that several of them have, alike, is kept once."""
    (first_folder, whole), *others = runs.items()
    holder = dict.fromkeys(whole.record.entries, first_folder)
    for folder, results in others:
        if cause := _why_splits_differ(whole, results):
            raise InputError(
                f"{first_folder} and {folder} do not share their splits: {cause}. Run the configs "
                "with the same data sets, label counts, repeats, sampling, noise and seed."
            )
        results = _at_scales(whole.record.config["scale"], results, folder)
        entries = results.record.entries
        for method in entries:
            if method in holder and (cause := _why_method_differs(method, whole, results)):
                raise InputError(
                    f"'{method}' is in both {holder[method]} and {folder}, but {cause}. "
                    "Give one its own 'name' and run it again, or leave it out with --methods."
                )
        new = [method for method in entries if method not in holder]
        holder |= dict.fromkeys(new, folder)
        whole = _joined(whole, picked(results, new))
    return whole


def _why_splits_differ(first: Results, second: Results) -> str | None:
    if cause := _difference(_shape(first.record), _shape(second.record)):
        return cause
    datasets = {dataset.name: dataset for dataset in second.record.datasets}
    for dataset in first.record.datasets:
        if not dataset.has_same_data(datasets[dataset.name]):
            return f"{dataset.name} is other data in each, by its checksum"
    how_drawn = _difference(_drawing(first.record), _drawing(second.record))
    if first.splits is None or second.splits is None:
        return how_drawn
    # With the rows at hand, it does not matter how they were chosen.
    both = stored_table("splits", pd.concat([first.splits, second.splits]))
    for _, row in both.drop_duplicates(keep=False)[:1].iterrows():
        place = f"on {row['dataset']}, repeat {row['repeat']} of {row['labels']} labels"
        return how_drawn or f"{place} has other rows or labels"
    return None


def _shape(record: RunRecord) -> dict[str, Any]:
    """What runs with the same splits agree on, the most general first."""
    shape: dict[str, Any] = {
        "data sets": sorted(dataset.name for dataset in record.datasets),
        "sampling": sorted(record.samplings),
    }
    for dataset in record.datasets:
        shape[f"label_counts on {dataset.name}"] = dataset.label_counts
        shape[f"repeats on {dataset.name}"] = dataset.repeats
    return shape


def _drawing(record: RunRecord) -> dict[str, Any]:
    settings = {key: record.config[key] for key in ("label_noise", "seed", "splits")}
    return settings | {"revision of the suggestions": record.suggestions_revision}


def _difference(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> str | None:
    for key in {**ours, **theirs}:
        if ours.get(key) != theirs.get(key):
            values = (f"{setting_text(each.get(key)):.60}" for each in (ours, theirs))
            return f"{key}: {' against '.join(values)}"
    return None


def _why_method_differs(method: str, first: Results, second: Results) -> str | None:
    ours, theirs = (
        each.record.entries[method] | {"scale": each.record.scales_of(method)}
        for each in (first, second)
    )
    if cause := _difference(ours | {"ties": None}, theirs | {"ties": None}):
        return f"with other settings ({cause})"
    then, now = (
        trials[trials["method"] == method].set_index(TRIAL_KEYS)["accuracy"].to_dict()
        for trials in (_trials(first), _trials(second))
    )
    return None if then == now else "with other accuracies, so its code has changed"


def _at_scales(scales: list[str], results: Results, folder: Path) -> Results:
    """`results` for a config with these scales: if it ran at another, its methods keep that."""
    config = results.record.config
    if set(config["scale"]) == set(scales):
        return results
    if len(config["scale"]) > 1:
        raise InputError(
            f"{folder} has the scales {', '.join(config['scale'])}, and the first folder has "
            f"{', '.join(scales)}. Name {folder} first, or run both with the same 'scale'."
        )

    def pinned(entry: dict[str, Any]) -> dict[str, Any]:
        if "variants" in entry:
            return entry | {"variants": [pinned(variant) for variant in entry["variants"]]}
        return entry | {"scale": entry.get("scale", config["scale"][0])}

    config = config | {"methods": [pinned(entry) for entry in config["methods"]]}
    return replace(results, record=results.record.model_copy(update={"config": config}))


def _joined(first: Results, second: Results) -> Results:
    ours, theirs = first.record, second.record
    approximate = dict(ours.approximate_search)
    for dataset, methods in theirs.approximate_search.items():
        approximate[dataset] = approximate.get(dataset, {}) | methods
    versions = theirs.versions | ours.versions
    for library, version in theirs.versions.items():
        if version not in versions[library].split(" and "):
            versions[library] += f" and {version}"
    record = ours.model_copy(
        update={
            "config": ours.config | {"methods": ours.config["methods"] + theirs.config["methods"]},
            "datasets": [_fuller(each, theirs) for each in ours.datasets],
            "revisions": ours.revisions | theirs.revisions,
            "failures": ours.failures + theirs.failures,
            "notes": ours.notes + theirs.notes,
            "approximate_search": approximate,
            "execution": max(ours.execution, theirs.execution, key=_jobs_sharing),
            "versions": versions,
            "hardware": sorted({*ours.hardware, *theirs.hardware}),
        }
    )
    return Results(
        record,
        splits=second.splits if first.splits is None else first.splits,
        pictures=_pictures_for(record, second) | _pictures_for(record, first),
        **{name: _stacked(name, first, second) for name in _OF_METHODS},
    )


def _fuller(dataset: DatasetRecord, other: RunRecord) -> DatasetRecord:
    """Of two records of the same data, one of an earlier format tells less."""
    same = next(each for each in other.datasets if each.name == dataset.name)
    return dataset if dataset.checksum_of_rest else same


def _pictures_for(record: RunRecord, results: Results) -> dict[str, np.ndarray]:
    """The pictures of `results`, renamed by the places of data sets and methods in `record`."""
    old_methods, methods = list(results.record.entries), list(record.entries)
    datasets = [dataset.name for dataset in record.datasets]
    old = results.pictures
    pictures = {key: array for key, array in old.items() if key.startswith("moons-")}
    for old_dataset, old_method in graph_places(old):
        if old_methods[old_method] in methods:
            dataset = datasets.index(results.record.datasets[old_dataset].name)
            method = methods.index(old_methods[old_method])
            pictures[f"edges-{dataset}-{method}"] = old[f"edges-{old_dataset}-{old_method}"]
            for kind in ("points", "classes"):
                pictures[f"{kind}-{dataset}"] = old[f"{kind}-{old_dataset}"]
    return pictures


def _trials(results: Results) -> pd.DataFrame:
    assert results.trials is not None, "only whole results are merged"
    return results.trials


def _jobs_sharing(execution: Execution) -> int:
    return execution.jobs_sharing_a_machine


def _stacked(name: str, *runs: Results) -> pd.DataFrame:
    tables = [getattr(results, name) for results in runs]
    filled = [table for table in tables if len(table)]  # an empty one would spoil the types
    return stored_table(name, pd.concat(filled or tables))
