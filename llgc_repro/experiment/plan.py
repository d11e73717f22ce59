"""From a config to its data and splits. All that can be refused is, before any work starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from llgc_repro.experiment.checkpoints import Checkpoints, key_of, library_versions
from llgc_repro.experiment.config import PUBLISHED, Config, sampling_parts
from llgc_repro.experiment.datasets import Dataset, load_dataset
from llgc_repro.experiment.fixed_splits import chosen_splits, published_splits, read_splits
from llgc_repro.experiment.results import DatasetRecord, Mark, RunRecord
from llgc_repro.experiment.splits import (
    Split,
    active_rows,
    active_splits,
    draw_split,
    shortfall,
    suggested_splits,
    with_noise,
)
from llgc_repro.methods import METHODS
from llgc_repro.methods.base import Method, Problem
from llgc_repro.methods.graph_method import GraphMethod
from llgc_repro.methods.imported import find_modules
from llgc_repro.methods.variants import VALIDATION, Curve, Selection
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.progress import stage
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.source import Source

CHOSEN_BY_AUTO = ("suggested", "active")


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    config: Config
    config_folder: Path  # where its files and modules are
    datasets: list[Dataset]
    fixed: dict[str, list[Split]]  # each data set's, if the config has `splits`
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    @cached_property
    def splits(self) -> dict[str, list[Split]]:
        return self.fixed or {dataset.name: self._draw(dataset) for dataset in self.datasets}

    @property
    def asks_auto(self) -> bool:
        """Whether the splits depend on `auto`."""
        return not self.fixed and any(each in CHOSEN_BY_AUTO for each in self.config.sampling)

    @property
    def record(self) -> RunRecord:
        """All of the record that is known before any work is done."""
        config, samplings = self.config, self._samplings
        datasets = [self._dataset_record(dataset) for dataset in self.datasets]
        revisions = {curve.name: revision_of(curve) for curve in config.methods}
        has_files = config.files or config.runs_own_code
        return RunRecord(
            name=self.name,
            config=config.resolved(),
            config_folders=[str(self.config_folder.resolve())] if has_files else [],
            datasets=datasets,
            samplings=samplings,
            revisions={method: revision for method, revision in revisions.items() if revision > 1},
            suggestions_revision=METHODS["auto"].revision if self.asks_auto else 1,
            marks=[
                Mark(dataset=dataset.name, sampling=sampling, labels=count, reason=reason)
                for dataset, record in zip(self.datasets, datasets, strict=True)
                for sampling in samplings
                for count in record.label_counts
                if (reason := shortfall(dataset.classes, sampling_parts(sampling)[0], count))
            ],
            versions=self.versions,
        )

    @cached_property
    def versions(self) -> dict[str, str]:
        libraries = [part.library for part in self.config.imports if part.library]
        return library_versions() | {library: version(library) for library in libraries}

    @property
    def _samplings(self) -> list[str]:
        config = self.config
        fixed = [split.sampling for splits in self.fixed.values() for split in splits]
        drawn = [
            config.sampling_name(*each) for each in product(config.sampling, config.label_noise)
        ]
        return list(dict.fromkeys(fixed or drawn))

    def _dataset_record(self, dataset: Dataset) -> DatasetRecord:
        fixed = self.fixed.get(dataset.name, [])
        rows, features = dataset.encoded.shape
        return DatasetRecord(
            name=dataset.name,
            title=dataset.title,
            rows=rows,
            features=features,
            links=0 if dataset.links is None else dataset.links.nnz // 2,
            class_sizes=np.bincount(dataset.classes[dataset.classes != UNLABELLED]).tolist(),
            checksum=dataset.checksum,
            checksum_of_rest=dataset.checksum_of_rest,
            label_counts=sorted({split.labels for split in fixed}) or self.config.counts_for(rows),
            repeats=len({split.repeat for split in fixed}) or self.config.repeats,
            has_test_rows=any(split.test is not None for split in fixed),
        )

    def _draw(self, dataset: Dataset) -> list[Split]:
        config, classes = self.config, dataset.classes
        counts, splits = config.counts_for(len(classes)), []
        for kind, noise in product(config.sampling, config.label_noise):
            if kind in CHOSEN_BY_AUTO:
                drawn = self._chosen_by_auto(dataset, kind, counts, noise)
            else:
                trials = product(counts, range(config.repeats))
                drawn = [draw_split(classes, kind, *each, config.seed) for each in trials]
            splits += [_at_noise(split, noise, dataset, config) for split in drawn]
        return splits

    def _chosen_by_auto(
        self, dataset: Dataset, kind: str, counts: list[int], noise: float
    ) -> list[Split]:
        """These take real work, and so are kept as a method's results are."""
        key = key_of(kind, counts, noise, self.config.repeats, self.config.seed, dataset.digest)
        if kept := self.checkpoints.load(key):
            return [Split.from_plain(each) for each in kept]
        splits = self._ask_auto(dataset, kind, counts, noise)
        self.checkpoints.save(key, [split.as_plain() for split in splits])
        return splits

    def _ask_auto(
        self, dataset: Dataset, kind: str, counts: list[int], noise: float
    ) -> list[Split]:
        classes, seed = dataset.classes, self.config.seed
        is_unknown = classes == UNLABELLED  # and so never to be asked about
        splits: list[Split] = []
        with stage(f"Choosing rows of {dataset.name}", self.config.repeats) as advance:
            problem = Problem(dataset.encoded, "none", 0, links=dataset.links)
            auto: Any = METHODS["auto"]().prepare(problem)
            for repeat in range(self.config.repeats):
                if kind == "active":
                    rounds = partial(active_rows, auto, np.flatnonzero(is_unknown))
                    splits += active_splits(rounds, classes, counts, repeat, seed, noise)
                else:
                    splits += suggested_splits(auto, is_unknown, counts, repeat, seed)
                advance(1)
        return sorted(splits, key=lambda split: split.labels)


def make_plan(
    config: Config,
    config_folder: Path,
    name: str = "experiment",
    in_memory: Mapping[str, Mapping[str, Any]] | None = None,
) -> Plan:
    """`in_memory` has, by a data set's name, any `table` and `links` that are in no file."""
    find_modules([variant.method for variant in config.variants], config_folder)
    curves = tuple(curve.with_methods(_with_arguments_dealt) for curve in config.methods)
    config = config.model_copy(update={"methods": curves})
    datasets = [
        load_dataset(_beside(config_folder, source), **(in_memory or {}).get(source.name, {}))
        for source in config.dataset
    ]
    for dataset in datasets:
        with at(dataset.name):
            _check_classes(dataset)
            if config.splits is None:
                _check_label_counts(config, dataset)
            has_features, has_links = bool(dataset.encoded.groups), dataset.links is not None
            for variant in config.variants:
                variant.method.check_size(*dataset.encoded.shape)
                with at(variant.name):
                    variant.method.check_inputs(has_features, has_links)
    fixed = _fixed_splits(config, config_folder, datasets)
    _check_validation(config, fixed)
    return Plan(name, config, config_folder, datasets, fixed)


def revision_of(curve: Curve) -> int:
    """A selection's rises with that of any kind of method in it."""
    kinds = {type(variant.method) for variant in curve.variants}
    return 1 + sum(kind.revision - 1 for kind in kinds)


def _with_arguments_dealt(method: Method) -> Method:
    return method.with_arguments_dealt() if isinstance(method, GraphMethod) else method


def _beside(folder: Path, source: Source) -> Source:
    """With its paths taken from `folder`."""
    paths = {key: path for key in ("path", "links") if (path := getattr(source, key))}
    return source.model_copy(
        update={key: str(folder / Path(path).expanduser()) for key, path in paths.items()}
    )


def _fixed_splits(config: Config, folder: Path, datasets: list[Dataset]) -> dict[str, list[Split]]:
    if config.splits is None:
        return {}
    with at("splits"):
        if config.splits == PUBLISHED:
            pairs = zip(config.dataset, datasets, strict=True)
            found = {source.name: published_splits(source, dataset) for source, dataset in pairs}
        else:
            found = read_splits(folder / Path(config.splits).expanduser(), datasets)
        chosen = chosen_splits(found, config, datasets)
        return {each.name: _at_each_noise(chosen[each.name], each, config) for each in datasets}


def _at_each_noise(splits: list[Split], dataset: Dataset, config: Config) -> list[Split]:
    """Labels that a file gives stay as they are, so `label_noise` may only describe them."""
    if splits[0].given is None:
        pairs = product(config.label_noise, splits)
        return [_at_noise(split, noise, dataset, config) for noise, split in pairs]
    for split in splits:
        wrong = np.count_nonzero(split.given != dataset.classes[split.rows])
        agrees = all(abs(wrong - noise * len(split.rows)) < 1 for noise in config.label_noise)
        is_described = sampling_parts(split.sampling)[1] is not None or config.label_noise == (0,)
        if not is_described and not (agrees and len(config.label_noise) == 1):
            raise InputError(
                f"its column 'given' has {wrong} of {len(split.rows)} labels wrong, and no noise "
                "is added to those. Remove that column, or 'label_noise'."
            )
    return splits


def _at_noise(split: Split, noise: float, dataset: Dataset, config: Config) -> Split:
    noisy = with_noise(split, dataset.classes, noise, config.seed)
    return replace(noisy, sampling=config.sampling_name(split.sampling, noise))


def _check_validation(config: Config, fixed: dict[str, list[Split]]) -> None:
    splits = [split for each in fixed.values() for split in each]
    if splits and all(split.validation is not None for split in splits):
        return
    for curve in config.methods:
        if isinstance(curve, Selection) and curve.rule == VALIDATION:
            raise InputError(
                f"{curve.name} needs validation rows in every split. Use `splits: {PUBLISHED}` "
                "with a graph file that has masks, or a file of splits with a column 'role'. "
                "Or use `select: leave-one-out`."
            )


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
