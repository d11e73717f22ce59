"""From a config to jobs. All that can be refused is refused here, before any work starts."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from llgc_repro.errors import InputError, at
from llgc_repro.experiment.config import Config
from llgc_repro.experiment.jobs import Job
from llgc_repro.experiment.splits import Split, draw_split, suggested_splits
from llgc_repro.methods.imported import find_modules
from llgc_repro.methods.suggestion import suggester
from llgc_repro.methods.variants import Variant
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.load import Dataset, load_dataset
from llgc_repro.tables.source import Source


@dataclass(frozen=True, eq=False)
class Plan:
    config: Config
    config_folder: Path  # where its files and modules are
    datasets: list[Dataset]

    @cached_property
    def splits(self) -> dict[str, list[Split]]:
        return {dataset.name: self._draw(dataset) for dataset in self.datasets}

    @cached_property
    def jobs(self) -> list[Job]:
        sharing: dict[object, list[Variant]] = defaultdict(list)
        for variant in self.config.methods:
            sharing[variant.method.shared_graph or variant.name].append(variant)
        return [
            Job(
                dataset.name,
                dataset.encoded,
                dataset.classes,
                scale,
                variants,
                self.splits[dataset.name],
                self.config.threads,
            )
            for dataset in self.datasets
            for scale in self.config.scale
            for variants in sharing.values()
        ]

    def _draw(self, dataset: Dataset) -> list[Split]:
        counts, repeats, seed = self.config.label_counts, self.config.repeats, self.config.seed
        splits: list[Split] = []
        for sampling in self.config.sampling:
            if sampling == "suggested":
                suggest, size = suggester(dataset.encoded), len(dataset.classes)
                nested = [suggested_splits(suggest, size, counts, r, seed) for r in range(repeats)]
                splits += [
                    split for same_count in zip(*nested, strict=True) for split in same_count
                ]
            else:
                splits += [
                    draw_split(dataset.classes, sampling, count, repeat, seed)
                    for count in counts
                    for repeat in range(repeats)
                ]
        return splits


def make_plan(config: Config, config_folder: Path) -> Plan:
    find_modules([variant.method for variant in config.methods], config_folder)
    datasets = [load_dataset(_located(source, config_folder)) for source in config.dataset]
    for dataset in datasets:
        with at(dataset.name):
            _check_labels(config, dataset)
            for variant in config.methods:
                variant.method.check_size(*dataset.encoded.shape)
    return Plan(config, config_folder, datasets)


def _located(source: Source, folder: Path) -> Source:
    if source.path is None:
        return source
    return source.model_copy(update={"path": str(folder / Path(source.path).expanduser())})


def _check_labels(config: Config, dataset: Dataset) -> None:
    known = dataset.classes[dataset.classes != UNLABELLED]
    sizes, most = np.bincount(known), config.label_counts[-1]
    if len(sizes) < 2:
        found = f"a single class, '{dataset.class_names[0]}'" if len(sizes) else "no labels"
        raise InputError(f"it has {found}. Set 'label' to a column with two or more classes.")
    if sizes.max() == 1:
        raise InputError("each row has its own class. Set 'label' to the column of classes.")
    if most >= len(known) and config.sampling != ("per-class",):
        raise InputError(
            f"label_counts: {most} labels leave none of its {len(known)} labelled rows to score. "
            f"Use counts below {len(known)}."
        )
    if "suggested" in config.sampling and len(known) < len(dataset.classes):
        raise InputError(
            "sampling: 'suggested' may pick any row, so every row needs a label. "
            "Fill them in, or use another sampling."
        )
