"""Splits that are given, not drawn: published with a data set, or in a table like `splits.csv`."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median_low
from typing import Any, cast

import numpy as np
import pandas as pd

from llgc_repro.experiment.config import FIXED, PUBLISHED, SAMPLINGS, Config, sampling_parts
from llgc_repro.experiment.datasets import Dataset
from llgc_repro.experiment.splits import Split
from llgc_repro.support.arrays import Flags
from llgc_repro.support.errors import InputError, at, unknown
from llgc_repro.support.settings import choose, normalise_name
from llgc_repro.tables.benchmarks import WITH_PUBLISHED_SPLITS, published_rows
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import name_key, trimmed
from llgc_repro.tables.table import Table, listed

TRAIN, VALIDATION, TEST = ROLES = "train", "validation", "test"
_OTHER_SPELLINGS = {"training": TRAIN, "val": VALIDATION, "valid": VALIDATION, "testing": TEST}
_KEYS = ["sampling", "labels", "repeat"]
_MAYBE_THOUSANDS = re.compile(r"\d+[.,]000")

SplitKey = tuple[str, int, int]  # the values of `_KEYS`


def splits_table(datasets: list[Dataset], splits: Mapping[str, list[Split]]) -> pd.DataFrame:
    """A line for each row that has a role in a split, as `splits_in` reads them back."""
    table = pd.concat([_as_lines(each, splits[each.name]) for each in datasets])
    return table.drop(columns="role") if (table["role"] == TRAIN).all() else table


def _as_lines(dataset: Dataset, splits: list[Split]) -> pd.DataFrame:
    parts = [
        (split, role, rows)
        for split in splits
        for role, rows in zip(ROLES, (split.rows, split.validation, split.test), strict=True)
        if rows is not None
    ]
    keys = [(split.sampling, split.labels, split.repeat, role) for split, role, _ in parts]
    table = pd.DataFrame(keys, columns=[*_KEYS, "role"])
    table = table.loc[table.index.repeat([len(rows) for *_, rows in parts])].reset_index(drop=True)
    table = table.assign(dataset=dataset.name, row=np.concatenate([rows for *_, rows in parts]))
    if any(split.given is not None for split in splits):
        given = np.concatenate([split.classes_given(dataset.classes) for split in splits])
        table.loc[table["role"] == TRAIN, "given"] = np.array(dataset.class_names, object)[given]
    return table


def splits_in(lines: pd.DataFrame, dataset: Dataset) -> list[Split]:
    """A row with no class can be neither validated on nor scored, and so is left out."""
    lines = lines[dataset.classes[lines["row"]] != UNLABELLED]
    numbers = {name: number for number, name in enumerate(dataset.class_names)}
    splits = []
    for key, own in lines.groupby(_KEYS, sort=False):
        own = own.sort_values("row")
        rows = own["row"].to_numpy()
        roles = own["role"] if "role" in own else np.full(len(own), TRAIN)
        train, validation, test = (rows[roles == role] for role in ROLES)
        given = own["given"][roles == TRAIN].map(numbers).to_numpy() if "given" in own else None
        held_out = (each if len(each) else None for each in (validation, test))
        sampling, count, repeat = cast(SplitKey, key)
        splits.append(Split(sampling, int(count), int(repeat), train, given, *held_out))
    return splits


def published_splits(source: Source, dataset: Dataset) -> list[Split]:
    if dataset.table.masks:
        return _from_masks(dataset.table.masks, dataset)
    if source.path or source.name not in WITH_PUBLISHED_SPLITS:
        raise InputError(
            f"{source.name} has no published splits; a graph file with masks has, and so have "
            f"{', '.join(WITH_PUBLISHED_SPLITS)}. Remove 'splits', or give a file."
        )
    return [
        Split(PUBLISHED, count, repeat, np.sort(rows))
        for count, repeats in published_rows(source.name).items()
        for repeat, rows in enumerate(repeats)
    ]


def _from_masks(masks: Mapping[str, Flags], dataset: Dataset) -> list[Split]:
    parts = []
    for role, mask in masks.items():
        repeats, rows = np.nonzero(mask & (dataset.classes != UNLABELLED))
        parts.append(pd.DataFrame({"role": role, "repeat": repeats, "row": rows}))
    lines = pd.concat(parts, ignore_index=True).assign(sampling=PUBLISHED)
    return _checked(lines, dataset, lambda _: f"the masks of {dataset.name}")


def read_splits(path: Path, datasets: list[Dataset]) -> dict[str, list[Split]]:
    """With no column `dataset`, the file's splits are for every data set."""
    table = read_table(Source(path=str(path)))
    with at(path):
        lines = _lines(table)
        return {each.name: _checked(_own(lines, each), each, table.where) for each in datasets}


def chosen_splits(
    found: dict[str, list[Split]], config: Config, datasets: list[Dataset]
) -> dict[str, list[Split]]:
    """Those that the config asks for by `sampling`, `label_counts` and `repeats`, or else all."""
    asked, chosen = config.model_fields_set, {}
    samplings = list(dict.fromkeys(split.sampling for each in found.values() for split in each))
    if "sampling" in asked:
        held = {
            kind: [s for s in samplings if sampling_parts(s)[0] == kind] for kind in config.sampling
        }
        samplings = [each for kind in held for each in held[kind] or [kind]]
    for dataset in datasets:
        splits = {(each.sampling, each.labels, each.repeat): each for each in found[dataset.name]}
        counts = sorted({count for sampling, count, _ in splits if sampling in samplings})
        if "label_counts" in asked:
            counts = config.counts_for(len(dataset.classes))
        repeats = sorted({repeat for _, count, repeat in splits if count in counts})
        if not repeats:
            have = ", ".join(dict.fromkeys(f"{count} {sampling}" for sampling, count, _ in splits))
            raise InputError(
                f"those of {dataset.name} have {have} labels. "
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
                    f"{dataset.name} has no {_describe(*key)}. Each label count needs the same "
                    "repeats. Add it, or pick others with 'label_counts', 'repeats' or 'sampling'."
                )
        chosen[dataset.name] = [splits[key] for key in wanted]
    return chosen


def _lines(table: Table) -> pd.DataFrame:
    """The columns that we know, with each cell read. A file with roles may be of one split."""
    readers: dict[str, Callable[[str], Any]] = {
        "dataset": str,
        "sampling": _sampling,
        **{name: partial(_whole_number, name) for name in ("labels", "repeat", "row")},
        "given": str,
        "role": _role,
    }
    places = {name_key(name): place for place, name in enumerate(table.names)}
    for name in ["row"] if "role" in places else ["labels", "repeat", "row"]:
        if name not in places:
            raise InputError(
                f"it has no column '{name}'. It needs a line for each labelled row, with the "
                "columns labels, repeat and row; or else the columns row and role."
            )
    columns: dict[str, Any] = {"sampling": FIXED, "repeat": 0}
    for name in [name for name in readers if name in places]:
        cells, values = pd.Series(table.texts(places[name])), {}
        for line, cell in cells.drop_duplicates().items():
            with at(table.where(cast(int, line))):
                values[cell] = readers[name](trimmed(cell))
        columns[name] = cells.map(values)
    lines = pd.DataFrame(columns)
    return lines[lines["role"] != ""] if "role" in lines else lines


def _own(lines: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    if "dataset" not in lines:
        return lines
    names = sorted(lines["dataset"].unique())
    own = [name for name in names if normalise_name(name) == normalise_name(dataset.name)]
    if not own:
        raise InputError(
            f"its column 'dataset' has {listed(names)}, but not {dataset.name}. "
            "Add its splits, or give the data set that 'name'."
        )
    return lines[lines["dataset"].isin(own)]


def _checked(lines: pd.DataFrame, dataset: Dataset, where: Callable[[int], str]) -> list[Split]:
    """The splits in `lines`, whose index is what `where` takes."""

    def refuse(is_wrong: Any, cause: Callable[[pd.Series], str]) -> None:
        for line in lines.index[is_wrong][:1]:
            raise InputError(f"{where(line)}: {cause(lines.loc[line])}")

    name, size = dataset.name, len(dataset.classes)
    is_train = lines["role"] == TRAIN if "role" in lines else pd.Series(True, lines.index)
    if not is_train.any():
        raise InputError(f"no row of {name} has the role {TRAIN}. Give it to the labelled rows.")
    if "labels" not in lines:  # repeats that differ by a row or two still go by one count
        sizes = is_train.groupby([lines["sampling"], lines["repeat"]]).sum()
        lines = lines.assign(labels=median_low(sizes))
    refuse(
        lines["row"] >= size,
        lambda line: f"{name} has no row {line['row']}. Count from 0 to {size - 1}.",
    )
    refuse(
        is_train & (dataset.classes[lines["row"]] == UNLABELLED),
        lambda line: f"row {line['row']} of {name} has no class. Give it one, or take another.",
    )
    refuse(
        lines.duplicated([*_KEYS, "row"]),
        lambda line: f"the {_describe(*line[_KEYS])} has row {line['row']} twice. Remove one.",
    )
    if "given" in lines:
        true = np.array(dataset.class_names, object)[dataset.classes[lines["row"]]]
        lines = lines.assign(given=lines["given"].mask(lines["given"] == "", true))
        refuse(
            ~lines["given"].isin(dataset.class_names),
            lambda line: f"given: {unknown('class', line['given'], dataset.class_names)}",
        )
    splits = splits_in(lines, dataset)
    for split in splits:
        _check_size(split, dataset)
    return splits


def _sampling(cell: str) -> str:
    kind = sampling_parts(cell)[0]
    return choose("sampling", kind, SAMPLINGS) + cell.removeprefix(kind)


def _role(cell: str) -> str:
    return cell and (_OTHER_SPELLINGS.get(normalise_name(cell)) or choose("role", cell, ROLES))


def _whole_number(column: str, cell: str) -> int:
    try:
        number = float(cell.replace(",", "."))  # NumPy saves 3 as 3.0e+00
    except ValueError:
        number = np.nan
    if not number.is_integer() or not 0 <= number < 2**53 or _MAYBE_THOUSANDS.fullmatch(cell):
        raise InputError(f"'{column}' must be a whole number in plain digits, not {cell!r:.80}.")
    return int(number)


def _check_size(split: Split, dataset: Dataset) -> None:
    name = f"the {_describe(split.sampling, split.labels, split.repeat)} of {dataset.name}"
    kind, noise = sampling_parts(split.sampling)
    if not len(split.rows):
        raise InputError(f"{name} has no row to train on. Give some the role {TRAIN}.")
    if not split.is_scored(dataset.classes).any():
        raise InputError(f"{name} leaves no row to score. List only the rows that are labelled.")
    if noise is not None and split.given is None:
        raise InputError(f"{name} needs its labels, in a column 'given'.")
    in_each_class = set(np.bincount(dataset.classes[split.rows])) == {split.labels}
    is_nominal = kind in ("per-class", PUBLISHED) or split.test is not None
    if split.labels != len(split.rows) and not in_each_class and not is_nominal:
        raise InputError(
            f"{name} has {len(split.rows)} rows. Is the file whole? If 'labels' counts each "
            "class's rows, add a column 'sampling' that holds per-class."
        )


def _describe(sampling: str, count: int, repeat: int) -> str:
    kind = "" if sampling == FIXED else f"{sampling} "
    return f"{kind}split with labels {count} and repeat {repeat}"
