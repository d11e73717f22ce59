"""One set of results from several that share their splits, or from some of a run's methods."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from llgc_repro.experiment.record import Execution, RunRecord
from llgc_repro.experiment.results import TRIAL_KEYS, Results
from llgc_repro.methods.variants import setting_text
from llgc_repro.report.graph_pictures import graph_places
from llgc_repro.support.errors import InputError


def picked(results: Results, methods: Collection[str]) -> Results:
    """`results` without any method that is not among `methods`."""
    old = results.record
    entries = [entry for entry in old.config["methods"] if entry["name"] in methods]
    approximate = {
        dataset: kept
        for dataset, used in old.approximate_search.items()
        if (kept := [method for method in used if method in methods])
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
    trials, builds, graphs = (
        table[table["method"].isin(methods)].reset_index(drop=True)
        for table in (_trials(results), results.builds, results.graphs)
    )
    return Results(record, trials, results.splits, builds, graphs, _pictures_for(record, results))


def merged(runs: Mapping[Path, Results]) -> Results:
    """The methods of all the runs. One that several of them have, alike, is kept once."""
    (first_folder, whole), *others = runs.items()
    holder = dict.fromkeys(_entries(whole.record), first_folder)
    for folder, results in others:
        if cause := _why_splits_differ(runs[first_folder], results):
            raise InputError(
                f"{first_folder} and {folder} do not share their splits: {cause}. Run the configs "
                "with the same data sets, label counts, repeats, sampling, noise and seed."
            )
        results = _at_scales(whole.record.config["scale"], results, folder)
        entries = _entries(results.record)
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
    can_compare_rows = first.splits is not None and second.splits is not None
    # With the rows at hand, it does not matter how they were chosen.
    ours, theirs = (_protocol(each.record, can_compare_rows) for each in (first, second))
    for key, value in ours.items():
        if value != theirs[key]:
            return f"{key}: {setting_text(value)} against {setting_text(theirs[key])}"
    if first.splits is None or second.splits is None:
        return None
    both = first.splits.merge(second.splits, how="outer", indicator="in")
    unshared = both[both["in"] != "both"]
    if unshared.empty:
        return None
    seeds = [each.record.config["seed"] for each in (first, second)]
    if seeds[0] != seeds[1]:
        return f"seed: {seeds[0]} against {seeds[1]}"
    row = unshared.iloc[0]
    return f"on {row['dataset']}, repeat {row['repeat']} of {row['labels']} labels has other rows"


def _protocol(record: RunRecord, rows_are_known: bool) -> dict[str, Any]:
    """What runs with the same splits agree on, the most general first."""
    protocol = {
        "data sets": sorted(dataset.name for dataset in record.datasets),
        "sampling": sorted(record.samplings),
        "label_noise": record.config["label_noise"],
    }
    for dataset in record.datasets:
        protocol[f"checksum of the data of {dataset.name}"] = dataset.checksum[:12]
        protocol[f"label_counts on {dataset.name}"] = dataset.label_counts
        protocol[f"repeats on {dataset.name}"] = dataset.repeats
    if not rows_are_known:
        protocol["seed"], protocol["splits"] = record.config["seed"], record.config["splits"]
        protocol["revision of the suggestions"] = record.suggestions_revision
    return protocol


def _why_method_differs(method: str, first: Results, second: Results) -> str | None:
    ours, theirs = (
        _entries(each.record)[method] | {"scale": each.record.scales_of(method)}
        for each in (first, second)
    )
    for key in ours | theirs:
        if ours.get(key) != theirs.get(key):
            values = (f"{setting_text(entry.get(key)):.60}" for entry in (ours, theirs))
            return f"with other settings ({key}: {' against '.join(values)})"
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
        approximate[dataset] = approximate.get(dataset, []) + methods
    versions = theirs.versions | ours.versions
    for library, version in theirs.versions.items():
        if version not in versions[library].split(" and "):
            versions[library] += f" and {version}"
    record = ours.model_copy(
        update={
            "config": ours.config | {"methods": ours.config["methods"] + theirs.config["methods"]},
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
        _stacked(_trials(first), _trials(second)).fillna({"selected": ""}),
        second.splits if first.splits is None else first.splits,
        _stacked(first.builds, second.builds),
        _stacked(first.graphs, second.graphs),
        _pictures_for(record, second) | _pictures_for(record, first),
    )


def _pictures_for(record: RunRecord, results: Results) -> dict[str, np.ndarray]:
    """The pictures of `results`, renamed by the places of data sets and methods in `record`."""
    old_methods, methods = list(_entries(results.record)), list(_entries(record))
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


def _entries(record: RunRecord) -> dict[str, dict[str, Any]]:
    return {entry["name"]: entry for entry in record.config["methods"]}


def _trials(results: Results) -> pd.DataFrame:
    assert results.trials is not None, "only whole results are merged"
    return results.trials


def _jobs_sharing(execution: Execution) -> int:
    return execution.jobs_sharing_a_machine


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    # An empty table would spoil the types.
    filled = [table for table in (first, second) if len(table)]
    return pd.concat(filled or [first], ignore_index=True)
