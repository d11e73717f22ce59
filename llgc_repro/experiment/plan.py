"""From a config to its data and splits. All that can be refused is, before any work starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from llgc_repro.auto import Auto
from llgc_repro.experiment.active_learning import active_rows
from llgc_repro.experiment.checkpoints import Checkpoints, data_digest, key_of
from llgc_repro.experiment.config import PUBLISHED, Config
from llgc_repro.experiment.datasets import Dataset, interpret, load_dataset
from llgc_repro.experiment.fixed_splits import chosen_splits, published_splits, read_splits
from llgc_repro.experiment.splits import (
    Split,
    active_splits,
    draw_split,
    suggested_splits,
    with_noise,
)
from llgc_repro.methods.base import Method, Problem
from llgc_repro.methods.graph_method import GraphMethod
from llgc_repro.methods.imported import find_modules
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.progress import stage
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table

CHOSEN_BY_AUTO = ("suggested", "active")


@dataclass(frozen=True, eq=False)
class Plan:
    config: Config
    config_folder: Path  # where its files and modules are
    datasets: list[Dataset]
    fixed: dict[str, list[Split]]  # each data set's, if the config has `splits`
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    @property
    def samplings(self) -> list[str]:
        fixed = [split.sampling for splits in self.fixed.values() for split in splits]
        return list(dict.fromkeys(fixed or self.config.sampling))

    @property
    def asks_auto(self) -> bool:
        """Whether the splits depend on `auto`."""
        return not self.fixed and any(each in CHOSEN_BY_AUTO for each in self.config.sampling)

    def label_counts(self, dataset: Dataset) -> list[int]:
        if self.fixed:
            return sorted({split.labels for split in self.fixed[dataset.name]})
        return self.config.counts_for(len(dataset.classes))

    def repeats(self, dataset: Dataset) -> int:
        if self.fixed:
            return len({split.repeat for split in self.fixed[dataset.name]})
        return self.config.repeats

    @cached_property
    def splits(self) -> dict[str, list[Split]]:
        noise, seed = self.config.label_noise, self.config.seed
        splits = {}
        for dataset in self.datasets:
            clean = self.fixed[dataset.name] if self.fixed else self._draw(dataset)
            splits[dataset.name] = [
                with_noise(each, dataset.classes, noise, seed) for each in clean
            ]
        return splits

    def _draw(self, dataset: Dataset) -> list[Split]:
        splits: list[Split] = []
        for sampling in self.config.sampling:
            if sampling in CHOSEN_BY_AUTO:
                splits += self._chosen_by_auto(dataset, sampling)
                continue
            for count in self.label_counts(dataset):
                for repeat in range(self.config.repeats):
                    splits.append(
                        draw_split(dataset.classes, sampling, count, repeat, self.config.seed)
                    )
        return splits

    def _chosen_by_auto(self, dataset: Dataset, sampling: str) -> list[Split]:
        """These take real work, and so are kept as a method's results are."""
        config = self.config
        settings = self.label_counts(dataset), config.repeats, config.seed, config.label_noise
        key = key_of(sampling, settings, data_digest(dataset.encoded, dataset.classes))
        if kept := self.checkpoints.load(key):
            return [Split.from_plain(each) for each in kept]
        splits = self._ask_auto(dataset, sampling)
        self.checkpoints.save(key, [split.as_plain() for split in splits])
        return splits

    def _ask_auto(self, dataset: Dataset, sampling: str) -> list[Split]:
        classes, counts, seed = dataset.classes, self.label_counts(dataset), self.config.seed
        splits: list[Split] = []
        with stage(f"Choosing rows of {dataset.name}", self.config.repeats) as advance:
            auto = Auto().prepare(Problem(dataset.encoded, "none", class_count=0))
            for repeat in range(self.config.repeats):
                if sampling == "active":
                    rounds, noise = partial(active_rows, auto), self.config.label_noise
                    splits += active_splits(rounds, classes, counts, repeat, seed, noise)
                else:
                    splits += suggested_splits(auto.suggest, len(classes), counts, repeat, seed)
                advance(1)
        return sorted(splits, key=lambda split: split.labels)


def make_plan(
    config: Config, config_folder: Path, in_memory: Mapping[str, Table] | None = None
) -> Plan:
    """`in_memory` holds, by their names, the data sets that are not to be read from a file."""
    find_modules([variant.method for variant in config.variants], config_folder)
    curves = tuple(curve.with_methods(_with_arguments_dealt) for curve in config.methods)
    config = config.model_copy(update={"methods": curves})
    datasets = [_load(source, config_folder, in_memory or {}) for source in config.dataset]
    for dataset in datasets:
        with at(dataset.name):
            _check_classes(dataset)
            if config.splits is None:
                _check_label_counts(config, dataset)
            for variant in config.variants:
                variant.method.check_size(*dataset.encoded.shape)
    return Plan(config, config_folder, datasets, _fixed_splits(config, config_folder, datasets))


def _with_arguments_dealt(method: Method) -> Method:
    return method.with_arguments_dealt() if isinstance(method, GraphMethod) else method


def _load(source: Source, folder: Path, in_memory: Mapping[str, Table]) -> Dataset:
    if source.name in in_memory:
        with at(source.name):
            return interpret(in_memory[source.name], source)
    if source.path is not None:
        source = source.model_copy(update={"path": str(folder / Path(source.path).expanduser())})
    return load_dataset(source)


def _fixed_splits(config: Config, folder: Path, datasets: list[Dataset]) -> dict[str, list[Split]]:
    if config.splits is None:
        return {}
    with at("splits"):
        if config.splits == PUBLISHED:
            found = {source.name: published_splits(source) for source in config.dataset}
        else:
            found = read_splits(folder / Path(config.splits).expanduser(), datasets)
        return chosen_splits(found, config, datasets)


def _check_classes(dataset: Dataset) -> None:
    sizes = np.bincount(dataset.classes[dataset.classes != UNLABELLED])
    if len(sizes) == 0:
        raise InputError(
            "it has no labels. Call their column `class`, or name it: {path: ..., label: ...}."
        )
    if len(sizes) == 1:
        raise InputError(
            f"it has a single class, '{dataset.class_names[0]}'. "
            "Set 'label' to a column with two or more classes."
        )
    if sizes.max() == 1:
        raise InputError("each row has its own class. Set 'label' to the column of classes.")


def _check_label_counts(config: Config, dataset: Dataset) -> None:
    known = int(np.count_nonzero(dataset.classes != UNLABELLED))
    most = config.counts_for(len(dataset.classes))[-1]
    if most >= known and config.sampling != ("per-class",):
        raise InputError(
            f"label_counts: {most} labels leave none of its {known} labelled rows to score. "
            f"Use counts below {known}."
        )
    for sampling in config.sampling:
        if sampling in CHOSEN_BY_AUTO and known < len(dataset.classes):
            raise InputError(
                f"sampling: '{sampling}' may pick any row, so every row needs a label. "
                "Fill them in, or use another sampling."
            )
