"""From a config to its data and splits. All that can be refused is, before any work starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from llgc_repro.experiment.config import CHOSEN_BY_AUTO, PUBLISHED, Config, sampling_parts
from llgc_repro.experiment.datasets import Dataset, load_dataset
from llgc_repro.experiment.fixed_splits import fixed_splits
from llgc_repro.experiment.results import DatasetRecord, Mark, RunRecord
from llgc_repro.experiment.splits import Split, drawn_splits, shortfall
from llgc_repro.experiment.store import Checkpoints, library_versions
from llgc_repro.methods import METHODS
from llgc_repro.methods.variants import VALIDATION, Contender
from llgc_repro.support.errors import InputError, at


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    config: Config
    config_folder: Path  # where its files and modules are
    datasets: list[Dataset]
    fixed: dict[str, list[Split]]  # each data set's, if the config has `splits`

    @property
    def asks_auto(self) -> bool:
        """Whether the splits depend on `auto`."""
        return not self.fixed and any(each in CHOSEN_BY_AUTO for each in self.config.sampling)

    def splits(self, dataset: Dataset, checkpoints: Checkpoints | None = None) -> list[Split]:
        if self.fixed:
            return self.fixed[dataset.name]
        return drawn_splits(dataset, self.config, checkpoints or Checkpoints())

    def record(self) -> RunRecord:
        """All of the record that is known before any work is done."""
        config = self.config
        datasets = [self._dataset_record(dataset) for dataset in self.datasets]
        protocols = product(config.sampling, config.label_noise)
        samplings = [split.sampling for splits in self.fixed.values() for split in splits]
        samplings = list(dict.fromkeys(samplings)) or [config.sampling_name(*p) for p in protocols]
        revisions = {method.name: revision_of(method) for method in config.methods}
        libraries = [part.library for part in config.imports if part.library]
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
                for dataset in datasets
                for sampling, count in product(samplings, dataset.label_counts)
                if (reason := shortfall(dataset.class_sizes, sampling_parts(sampling)[0], count))
            ],
            versions=library_versions() | {library: version(library) for library in libraries},
        )

    def _dataset_record(self, dataset: Dataset) -> DatasetRecord:
        fixed = self.fixed.get(dataset.name, [])
        rows, features = dataset.encoded.shape
        return DatasetRecord(
            name=dataset.name,
            title=dataset.title,
            rows=rows,
            features=features,
            links=0 if dataset.links is None else dataset.links.nnz // 2,
            class_sizes=dataset.class_sizes,
            checksum=dataset.checksum,
            checksum_of_rest=dataset.checksum_of_rest,
            label_counts=sorted({split.labels for split in fixed}) or self.config.counts_for(rows),
            repeats=len({split.repeat for split in fixed}) or self.config.repeats,
            has_test_rows=any(split.test is not None for split in fixed),
        )


def make_plan(
    config: Config,
    config_folder: Path,
    name: str = "experiment",
    in_memory: Mapping[str, Mapping[str, Any]] | None = None,
) -> Plan:
    """`in_memory` has, by a data set's name, any `table` and `links` that are in no file."""
    methods = tuple(method.loaded(config_folder) for method in config.methods)
    config, datasets = config.model_copy(update={"methods": methods}), []
    for source in config.dataset:
        dataset = load_dataset(source, config_folder, **(in_memory or {}).get(source.name, {}))
        with at(dataset.name):
            _check_labels(config, dataset)
            _check_methods(config, dataset)
        datasets.append(dataset)
    with at("splits"):
        fixed = fixed_splits(config, config_folder, datasets) if config.splits else {}
    _check_validation(config, [split for splits in fixed.values() for split in splits])
    return Plan(name, config, config_folder, datasets, fixed)


def revision_of(method: Contender) -> int:
    """A selection's rises with that of any kind of method in it."""
    kinds = {type(variant.method) for variant in method.variants}
    return 1 + sum(kind.revision - 1 for kind in kinds)


def _check_labels(config: Config, dataset: Dataset) -> None:
    sizes = dataset.class_sizes
    if not sizes:
        raise InputError(
            "it has no labels. Call their column `class`, or name it: {path: ..., label: ...}."
        )
    if len(sizes) == 1:
        raise InputError(
            f"it has a single class, '{dataset.class_names[0]}'. "
            "Set 'label' to a column with two or more classes."
        )
    if max(sizes) == 1:
        raise InputError("each row has its own class. Set 'label' to the column of classes.")
    known, most = sum(sizes), config.counts_for(len(dataset.classes))[-1]
    if most >= known and not config.splits and config.sampling != ("per-class",):
        raise InputError(
            f"label_counts: {most} labels leave none of its {known} labelled rows to score. "
            f"Use counts below {known}."
        )


def _check_methods(config: Config, dataset: Dataset) -> None:
    for variant in config.variants:
        variant.method.check_size(*dataset.encoded.shape)
        with at(variant.name):
            variant.method.check_inputs(bool(dataset.encoded.groups), dataset.links is not None)


def _check_validation(config: Config, fixed: list[Split]) -> None:
    can_validate = fixed and all(split.validation is not None for split in fixed)
    for method in config.methods:
        if method.rule == VALIDATION and not can_validate:
            raise InputError(
                f"{method.name} needs validation rows in every split. Use `splits: {PUBLISHED}` "
                "with a graph file that has masks, or a file of splits with a column 'role'. "
                "Or use `select: leave-one-out`."
            )
