"""Splits that are given, not drawn: in a user's file, or published with a data set."""

import re
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from llgc_repro.experiment.config import FIXED, PUBLISHED, SAMPLINGS, Config
from llgc_repro.experiment.datasets import Dataset
from llgc_repro.experiment.splits import Split
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.settings import choose, normalise_name
from llgc_repro.tables.benchmarks import WITH_PUBLISHED_SPLITS, published_rows
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import name_key, trimmed
from llgc_repro.tables.table import Table, listed

_REQUIRED_COLUMNS = ("labels", "repeat", "row")
_MAYBE_THOUSANDS = re.compile(r"\d+[.,]000")

SplitKey = tuple[str, int, int]  # the sampling, the label count and the repeat


def published_splits(source: Source) -> list[Split]:
    if source.path or source.name not in WITH_PUBLISHED_SPLITS:
        raise InputError(
            f"{source.name} has no published splits; {', '.join(WITH_PUBLISHED_SPLITS)} have. "
            "Remove 'splits', or give a file."
        )
    return [
        Split(PUBLISHED, count, repeat, np.sort(rows))
        for count, repeats in published_rows(source.name).items()
        for repeat, rows in enumerate(repeats)
    ]


def read_splits(path: Path, datasets: list[Dataset]) -> dict[str, list[Split]]:
    """A file like `splits.csv`. With no column `dataset`, its splits are for every data set."""
    table = read_table(Source(path=str(path)))
    with at(path):
        columns = _columns(table)
        return {dataset.name: _splits_of(dataset, table, columns) for dataset in datasets}


def stored_splits(table: pd.DataFrame, datasets: list[Dataset]) -> dict[str, list[Split]]:
    """Those of a run's own `splits.csv`, with the labels that it gave."""
    splits: dict[str, list[Split]] = {}
    for dataset in datasets:
        own = table[table["dataset"] == dataset.name]
        numbers = {name: number for number, name in enumerate(dataset.class_names)}
        splits[dataset.name] = []
        for _, lines in own.groupby(["sampling", "labels", "repeat"], sort=False):
            first = lines.iloc[0]
            key = first["sampling"], int(first["labels"]), int(first["repeat"])
            given = lines["given"].map(numbers).to_numpy() if "given" in lines else None
            splits[dataset.name].append(Split(*key, lines["row"].to_numpy(), given))
    return splits


def chosen_splits(
    found: dict[str, list[Split]], config: Config, datasets: list[Dataset]
) -> dict[str, list[Split]]:
    """Those that the config asks for by `sampling`, `label_counts` and `repeats`, or else all."""
    asked, chosen = config.model_fields_set, {}
    samplings = list(dict.fromkeys(split.sampling for each in found.values() for split in each))
    if "sampling" in asked:
        samplings = list(config.sampling)
    for dataset in datasets:
        splits = {(each.sampling, each.labels, each.repeat): each for each in found[dataset.name]}
        counts = sorted({count for sampling, count, _ in splits if sampling in samplings})
        if "label_counts" in asked:
            counts = config.counts_for(len(dataset.classes))
        repeats = sorted({repeat for _, count, repeat in splits if count in counts})
        if not repeats:
            held = ", ".join(dict.fromkeys(f"{count} {sampling}" for sampling, count, _ in splits))
            raise InputError(
                f"those of {dataset.name} have {held} labels. "
                "Make 'label_counts' and 'sampling' match, or remove them."
            )
        if "repeats" in asked and config.repeats > len(repeats):
            raise InputError(
                f"{dataset.name} has {len(repeats)} repeats, not {config.repeats}. "
                "Lower 'repeats', or remove it."
            )
        if "repeats" in asked:
            repeats = repeats[: config.repeats]
        wanted = list(product(samplings, counts, repeats))
        for key in wanted:
            if key not in splits:
                raise InputError(
                    f"{dataset.name} has no {_describe(key)}. Each label count needs the same "
                    "repeats. Add it, or pick others with 'label_counts', 'repeats' or 'sampling'."
                )
        chosen[dataset.name] = [splits[key] for key in wanted]
    return chosen


def _columns(table: Table) -> dict[str, list[str]]:
    places = {name_key(name): place for place, name in enumerate(table.names)}
    for name in _REQUIRED_COLUMNS:
        if name not in places:
            raise InputError(
                f"it has no column '{name}'. It needs the columns labels, repeat and row, "
                "and a line for each labelled row."
            )
    wanted = [name for name in ("dataset", "sampling", *_REQUIRED_COLUMNS) if name in places]
    return {name: list(map(trimmed, table.texts(places[name]))) for name in wanted}


def _splits_of(dataset: Dataset, table: Table, columns: dict[str, list[str]]) -> list[Split]:
    lines = list(range(len(table)))
    if "dataset" in columns:
        names = set(columns["dataset"])
        own = {name for name in names if normalise_name(name) == normalise_name(dataset.name)}
        if not own:
            raise InputError(
                f"its column 'dataset' has {listed(sorted(names))}, but not "
                f"{dataset.name}. Add its splits, or give the data set that 'name'."
            )
        lines = [line for line in lines if columns["dataset"][line] in own]
    rows: dict[SplitKey, set[int]] = defaultdict(set)
    for line in lines:
        try:
            _add_row(rows, dataset, {name: cells[line] for name, cells in columns.items()})
        except InputError as error:
            raise InputError(f"{table.where(line)}: {error}") from None
    splits = [Split(*key, np.array(sorted(labelled))) for key, labelled in rows.items()]
    for split in splits:
        _check_size(split, dataset)
    return splits


def _add_row(rows: dict[SplitKey, set[int]], dataset: Dataset, cells: dict[str, str]) -> None:
    count, repeat, row = (_whole_number(name, cells[name]) for name in _REQUIRED_COLUMNS)
    sampling = cells.get("sampling", FIXED)
    if sampling not in SAMPLINGS:
        sampling = choose("sampling", sampling, SAMPLINGS)
    if row >= len(dataset.classes):
        raise InputError(
            f"{dataset.name} has no row {row}. Count from 0 to {len(dataset.classes) - 1}."
        )
    if dataset.classes[row] == UNLABELLED:
        raise InputError(f"row {row} of {dataset.name} has no class. Give it one, or take another.")
    key = sampling, count, repeat
    if row in rows[key]:
        raise InputError(f"the {_describe(key)} has row {row} twice. Remove one.")
    rows[key].add(row)


def _whole_number(column: str, cell: str) -> int:
    try:
        number = float(cell.replace(",", "."))  # NumPy saves 3 as 3.0e+00
    except ValueError:
        number = np.nan
    if not number.is_integer() or number < 0 or _MAYBE_THOUSANDS.fullmatch(cell):
        raise InputError(f"'{column}' must be a whole number in plain digits, not {cell!r:.80}.")
    return int(number)


def _check_size(split: Split, dataset: Dataset) -> None:
    name = f"the {_describe((split.sampling, split.labels, split.repeat))} of {dataset.name}"
    sizes = np.bincount(dataset.classes[split.rows])
    if split.sampling != "per-class" and split.labels != len(split.rows):
        in_each_class = len(set(sizes)) == 1 and sizes[0] == split.labels
        if not in_each_class:
            raise InputError(
                f"{name} has {len(split.rows)} rows. Is the file whole? If 'labels' counts each "
                "class's rows, add a column 'sampling' that holds per-class."
            )
    if len(split.rows) == np.count_nonzero(dataset.classes != UNLABELLED):
        raise InputError(f"{name} leaves no row to score. List only the rows that are labelled.")


def _describe(key: SplitKey) -> str:
    sampling, count, repeat = key
    kind = "" if sampling == FIXED else f"{sampling} "
    return f"{kind}split with labels {count} and repeat {repeat}"
