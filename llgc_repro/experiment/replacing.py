"""Whether a run may replace the results in a folder: only if it will hold all that they do.

So methods, data sets, scales, samplings, label counts and repeats may be added. The same config
may always be run again, though its data or the code have changed.
"""

from collections.abc import Iterator
from typing import Any

from llgc_repro.experiment.config import IN_MEMORY
from llgc_repro.experiment.folder import Folder
from llgc_repro.experiment.record import RunRecord
from llgc_repro.experiment.results import read_record
from llgc_repro.methods.variants import setting_text
from llgc_repro.support.errors import InputError

_KEYS_OF_EVERY_TRIAL = ("seed", "label_noise", "splits")


def require_nothing_lost(folder: Folder, new: RunRecord) -> None:
    if folder.force or not folder.has_results:
        return
    try:
        old = read_record(folder.path)
    except InputError as error:
        raise InputError(f"{error} To replace these results, add --force.") from None
    for loss in _losses(old, new):
        raise InputError(
            f"{folder.path} holds the results of a different config, which would be lost: {loss}. "
            "Use another --out, or add --force to replace them."
        )


def _losses(old: RunRecord, new: RunRecord) -> Iterator[str]:
    yield from _lost_splits(old, new)
    for key in _KEYS_OF_EVERY_TRIAL:
        if old.config[key] != new.config[key]:
            then, now = setting_text(old.config[key]), setting_text(new.config[key])
            yield f"'{key}' was {then}, and is now {now}"
    yield from _lost_methods(old, new)


def _lost_splits(old: RunRecord, new: RunRecord) -> Iterator[str]:
    datasets = {dataset.name: dataset for dataset in new.datasets}
    sources = {source["name"]: source for source in new.config["dataset"]}
    for then, source in zip(old.datasets, old.config["dataset"], strict=True):
        now = datasets.get(then.name)
        if now is None:
            yield f"the data set {then.name} is no longer listed"
            continue
        same_source = source == sources[now.name] and _in_same_place(source, old, new)
        if now.checksum != then.checksum and not same_source:
            yield f"{then.name} was other data"
        for count in sorted(set(then.label_counts) - set(now.label_counts)):
            yield f"the label count {count} is no longer listed"
        if now.repeats < then.repeats:
            yield f"there were {then.repeats} repeats, and are now {now.repeats}"
    for sampling in old.samplings:
        if sampling not in new.samplings:
            yield f"the sampling {sampling} is no longer listed"


def _in_same_place(source: dict[str, Any], old: RunRecord, new: RunRecord) -> bool:
    """Two projects may each have a `data.csv`, and a DataFrame has no place at all."""
    if "path" not in source:
        return True
    shared_folders = set(old.config_folders) & set(new.config_folders)
    return source["path"] != IN_MEMORY and bool(shared_folders)


def _lost_methods(old: RunRecord, new: RunRecord) -> Iterator[str]:
    """A method that is only renamed is not lost, and nor is one that failed."""
    entries = {entry["name"]: entry for entry in new.config["methods"]}
    coming = [(_settings(entry), new.scales_of(name)) for name, entry in entries.items()]
    stored = {(method, scale) for _, method, scale in old.finished}
    for entry in old.config["methods"]:
        name, settings = entry["name"], _settings(entry)
        scales = {scale for same, scales in coming if same == settings for scale in scales}
        for scale in old.scales_of(name):
            if (name, scale) not in stored or scale in scales:
                continue
            if scales:
                yield f"{name} no longer runs at the scale {scale}"
            else:
                yield f"{name} {'had other settings' if name in entries else 'is no longer listed'}"


def _settings(entry: dict[str, Any]) -> Any:
    if "variants" in entry:
        return entry["select"], [(_settings(each), each.get("scale")) for each in entry["variants"]]
    return {key: value for key, value in entry.items() if key not in ("name", "scale")}
