"""One set of results from several that share their splits, or from some of a run's methods."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from llgc_repro.experiment.results import (
    TABLES_OF_METHODS,
    TRIAL_KEYS,
    Results,
    RunRecord,
    stored_table,
)
from llgc_repro.experiment.store import split_parts
from llgc_repro.methods.variants import setting_text
from llgc_repro.support.errors import InputError


def picked(results: Results, methods: Collection[str]) -> Results:
    """`results` without any method that is not among `methods`."""
    return _joined([results], {name: results for name in results.record.entries if name in methods})


def merged(runs: Mapping[Path, Results]) -> Results:
    """The methods of all the runs. One that several of them have, alike, is kept once."""
    for (folder, results), (other_folder, other) in combinations(runs.items(), 2):
        if cause := _why_splits_differ(results, other):
            raise InputError(
                f"{folder} and {other_folder} do not share their splits: {cause}. Run the configs "
                "with the same data sets, label counts, repeats, sampling, noise and seed."
            )
        for method in results.record.entries:
            if method in other.record.entries and (cause := _why_differs(method, results, other)):
                raise InputError(
                    f"'{method}' is in both {folder} and {other_folder}, but {cause}. "
                    "Give one its own 'name' and run it again, or leave it out with --methods."
                )
    scales = next(iter(runs.values())).record.config["scale"]
    parts = [_at_scales(scales, results, folder) for folder, results in runs.items()]
    sources: dict[str, Results] = {}
    for part in parts:
        sources |= {method: part for method in part.record.entries if method not in sources}
    return _joined(parts, sources)


def _why_splits_differ(first: Results, second: Results) -> str | None:
    datasets = {dataset.name: dataset for dataset in second.record.datasets}
    for dataset in first.record.datasets:
        if not dataset.has_same_data(datasets.get(dataset.name, dataset)):
            return f"{dataset.name} is other data in each, by its checksum"
    ours, theirs = split_parts(first.record), split_parts(second.record)
    unshared = [part for part in ours | theirs if part not in ours or part not in theirs]
    causes = [f"only one has {(ours | theirs)[part]}" for part in unshared[:1]]
    if first.record.suggestions_revision != second.record.suggestions_revision:
        causes.append("the method that picks their rows has changed")
    if first.splits is None or second.splits is None:
        return next(iter(causes), None)
    # With the rows at hand, it does not matter how they were chosen.
    both = stored_table("splits", pd.concat([first.splits, second.splits]))
    for _, row in both.drop_duplicates(keep=False)[:1].iterrows():
        place = f"on {row['dataset']}, repeat {row['repeat']} of {row['labels']} labels"
        return next(iter(causes), f"{place} has other rows or labels")
    return None


def _why_differs(method: str, first: Results, second: Results) -> str | None:
    settings, accuracies = [], []
    for record, trials in ((first.record, first.trials), (second.record, second.trials)):
        assert trials is not None, "only whole results are merged"
        scales = sorted(record.scales_of(method))
        settings.append(record.entries[method] | {"scale": scales, "ties": None})
        own = trials[trials["method"] == method]
        accuracies.append(own.set_index(TRIAL_KEYS)["accuracy"].to_dict())
    for key in settings[0] | settings[1]:
        ours, theirs = (each.get(key) for each in settings)
        if ours != theirs:
            values = f"{setting_text(ours):.60} against {setting_text(theirs):.60}"
            return f"with other settings ({key}: {values})"
    if accuracies[0] != accuracies[1]:
        return "with other accuracies, so its code has changed"
    return None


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


def _joined(parts: list[Results], sources: dict[str, Results]) -> Results:
    """The first part's run, with each method of `sources` taken from the part given for it."""
    record = parts[0].record.model_copy(deep=True)
    record.config["methods"] = [part.record.entries[method] for method, part in sources.items()]
    record.failures, record.notes, record.revisions, record.approximate_search = [], [], {}, {}
    record.highlight = record.highlight if record.highlight in sources else None
    tables: dict[str, list[pd.DataFrame]] = {name: [] for name in TABLES_OF_METHODS}
    pictures: dict[str, np.ndarray] = {}
    for part in parts:
        methods = [method for method, source in sources.items() if source is part]
        _add_to_record(record, part.record, methods)
        pictures = _pictures_for(record, part, methods) | pictures
        for name, pieces in tables.items():
            table = getattr(part, name)
            if len(own := table[table["method"].isin(methods)]):  # none would spoil the types
                pieces.append(own)
    stacked = {name: stored_table(name, pd.concat(t) if t else []) for name, t in tables.items()}
    splits = next((part.splits for part in parts if part.splits is not None), None)
    return Results(record, splits=splits, pictures=pictures, **stacked)


def _add_to_record(record: RunRecord, part: RunRecord, methods: list[str]) -> None:
    record.failures += [each for each in part.failures if each.method in methods]
    record.notes += [each for each in part.notes if each.method in methods]
    record.revisions |= {name: part.revisions[name] for name in methods if name in part.revisions}
    for name, recalls in part.approximate_search.items():
        if own := {method: recall for method, recall in recalls.items() if method in methods}:
            record.approximate_search.setdefault(name, {}).update(own)
    for library, version in part.versions.items():
        listed = f"{record.versions.get(library, version)} and {version}".split(" and ")
        record.versions[library] = " and ".join(dict.fromkeys(listed))
    record.hardware = sorted({*record.hardware, *part.hardware})
    if part.execution.jobs_sharing_a_machine > record.execution.jobs_sharing_a_machine:
        record.execution = part.execution
    checksums = {dataset.name: dataset.checksum_of_rest for dataset in part.datasets}
    for dataset in record.datasets:  # one of an earlier format lacks this
        dataset.checksum_of_rest = dataset.checksum_of_rest or checksums[dataset.name]


def _pictures_for(record: RunRecord, part: Results, methods: list[str]) -> dict[str, np.ndarray]:
    """Those of `methods` in `part`, renamed by the places of data sets and methods in `record`."""
    old, old_methods, new_methods = part.pictures, list(part.record.entries), list(record.entries)
    datasets = [dataset.name for dataset in record.datasets]
    pictures = {key: array for key, array in old.items() if key.startswith("moons-")}
    for key in [key for key in old if key.startswith("edges-")]:
        old_dataset, old_method = map(int, key.split("-")[1:])
        if (method := old_methods[old_method]) in methods:
            dataset = datasets.index(part.record.datasets[old_dataset].name)
            pictures[f"edges-{dataset}-{new_methods.index(method)}"] = old[key]
            for kind in ("points", "classes"):
                pictures[f"{kind}-{dataset}"] = old[f"{kind}-{old_dataset}"]
    return pictures
