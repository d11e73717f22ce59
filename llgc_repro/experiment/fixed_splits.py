"""Splits that are given, not drawn: published with a data set, or in a table like `splits.csv`."""

import re
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median_low
from typing import Any, cast

import numpy as np
import pandas as pd

from llgc_repro.experiment.config import FIXED, PUBLISHED, SAMPLINGS, Config, sampling_parts
from llgc_repro.experiment.datasets import Dataset
from llgc_repro.experiment.results import SPLIT_KEYS
from llgc_repro.experiment.splits import Split, with_noise
from llgc_repro.support.errors import InputError, at, unknown
from llgc_repro.support.settings import choose, normalise_name
from llgc_repro.tables.benchmarks import WITH_PUBLISHED_SPLITS, published_rows
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.spelling import name_key, trimmed
from llgc_repro.tables.table import Table

TRAIN, VALIDATION, TEST = ROLES = "train", "validation", "test"
_OTHER_SPELLINGS = {"training": TRAIN, "val": VALIDATION, "valid": VALIDATION, "testing": TEST}
# pandas saves 3 as 3.0, and NumPy as 3.0e+00. `3.000` may be three thousand, and is refused.
_NUMBER = re.compile(r"\d{1,15}(\.(?!000$)\d+(e\+0\d)?)?", re.IGNORECASE)


def fixed_splits(config: Config, folder: Path, datasets: list[Dataset]) -> dict[str, list[Split]]:
    """Each data set's splits, as the config's `splits` gives them and its other keys pick."""
    if config.splits == PUBLISHED:
        found = list(map(_published, config.dataset, datasets))
    else:
        path = folder / Path(str(config.splits)).expanduser()
        table = read_table(Source(path=str(path)))
        with at(path):
            lines = _read_lines(table)
            found = [_checked(lines, dataset, table.where) for dataset in datasets]
    samplings = list(dict.fromkeys(split.sampling for splits in found for split in splits))
    if "sampling" in config.model_fields_set:
        held = {k: [s for s in samplings if sampling_parts(s)[0] == k] for k in config.sampling}
        samplings = [each for kind in held for each in held[kind] or [kind]]
    return {
        dataset.name: _at_each_noise(_picked(splits, samplings, dataset, config), dataset, config)
        for dataset, splits in zip(datasets, found, strict=True)
    }


def splits_table(datasets: list[Dataset], splits: dict[str, list[Split]]) -> pd.DataFrame:
    """A line for each row that has a role in a split, as `splits_in` reads them back."""
    parts, given = [], []
    for dataset in datasets:
        for split in splits[dataset.name]:
            given += [dataset.class_names[each] for each in split.classes_given(dataset.classes)]
            for role, rows in zip(ROLES, (split.rows, split.validation, split.test), strict=True):
                if rows is not None:
                    parts.append(split.names | {"dataset": dataset.name, "role": role, "row": rows})
    table = pd.DataFrame(parts).explode("row", ignore_index=True).astype({"row": int})
    is_train = table["role"] == TRAIN
    if any(split.given is not None for own in splits.values() for split in own):
        table.loc[is_train, "given"] = given
    return table.drop(columns="role") if is_train.all() else table


def splits_in(lines: pd.DataFrame, dataset: Dataset) -> list[Split]:
    """A row with no class can be neither validated on nor scored, and so is left out."""
    lines = lines[dataset.classes[lines["row"]] != UNLABELLED]
    numbers = {name: number for number, name in enumerate(dataset.class_names)}
    splits = []
    key: Any
    for key, own in lines.groupby(SPLIT_KEYS, sort=False):
        own = own.sort_values("row")
        roles = own["role"] if "role" in own else np.full(len(own), TRAIN)
        train, validation, test = (own["row"].to_numpy()[roles == role] for role in ROLES)
        given = own["given"][roles == TRAIN].map(numbers).to_numpy() if "given" in own else None
        held_out = (rows if len(rows) else None for rows in (validation, test))
        splits.append(Split(key[0], int(key[1]), int(key[2]), train, given, *held_out))
    return splits


def _published(source: Source, dataset: Dataset) -> list[Split]:
    parts = []
    for role, mask in (dataset.table.masks or {}).items():
        repeats, rows = np.nonzero(mask & (dataset.classes != UNLABELLED))
        parts.append(pd.DataFrame({"role": role, "repeat": repeats, "row": rows}))
    if parts:
        lines = pd.concat(parts, ignore_index=True).assign(sampling=PUBLISHED)
        return _checked(lines, dataset, lambda _: f"the masks of {dataset.name}")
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


def _read_lines(table: Table) -> pd.DataFrame:
    """The columns that we know, with each cell read. A file with roles may be of one split."""
    places = {name_key(name): place for place, name in enumerate(table.names)}
    for name in ["row"] if "role" in places else ["labels", "repeat", "row"]:
        if name not in places:
            raise InputError(
                f"it has no column '{name}'. It needs a line for each labelled row, with the "
                "columns labels, repeat and row; or else the columns row and role."
            )
    columns: dict[str, Any] = {"sampling": FIXED, "repeat": 0, "role": TRAIN}
    for name in ("dataset", *SPLIT_KEYS, "row", "given", "role"):
        if name in places:
            cells, values = pd.Series(table.texts(places[name])), {}
            for line, cell in cells.drop_duplicates().items():
                with at(table.where(cast(int, line))):
                    values[cell] = _read_cell(name, trimmed(cell))
            columns[name] = cells.map(values)
    return pd.DataFrame(columns).query("role != ''")


def _read_cell(column: str, cell: str) -> str | int:
    if column == "given":
        return cell
    if column == "dataset":
        return normalise_name(cell)
    if column == "role":
        return cell and (_OTHER_SPELLINGS.get(normalise_name(cell)) or choose("role", cell, ROLES))
    if column == "sampling":
        kind = sampling_parts(cell)[0]
        return choose("sampling", kind, SAMPLINGS) + cell.removeprefix(kind)
    number = cell.replace(",", ".")
    if not (_NUMBER.fullmatch(number) and float(number).is_integer()):
        raise InputError(f"'{column}' must be a whole number in plain digits, not {cell!r:.80}.")
    return int(float(number))


def _checked(lines: pd.DataFrame, dataset: Dataset, where: Callable[[int], str]) -> list[Split]:
    """The splits of `dataset` among `lines`, whose index is what `where` takes."""

    def refuse(is_wrong: Any, cause: str) -> None:
        for line in lines.index[is_wrong][:1]:
            raise InputError(f"{where(line)}: row {lines['row'][line]} of {name} {cause}")

    name, classes = dataset.name, dataset.classes
    if "dataset" in lines:  # with no such column, the splits are for every data set
        lines = lines[lines["dataset"] == normalise_name(name)]
        if lines.empty:
            raise InputError(f"its column 'dataset' lacks {name}. Add it, or set its 'name'.")
    is_train = lines["role"] == TRAIN
    if not is_train.any():
        raise InputError(f"no row of {name} has the role {TRAIN}. Give it to the labelled rows.")
    if "labels" not in lines:  # repeats that differ by a row or two still go by one count
        sizes = is_train.groupby([lines["sampling"], lines["repeat"]]).sum()
        lines = lines.assign(labels=median_low(sizes))
    refuse(lines["row"] >= len(classes), f"does not exist. Count from 0 to {len(classes) - 1}.")
    true = classes[lines["row"]]
    refuse(is_train & (true == UNLABELLED), "has no class. Give it one, or take another row.")
    refuse(lines.duplicated([*SPLIT_KEYS, "row"]), "is twice in one split. Remove one.")
    if "given" in lines:
        given = lines["given"].mask(lines["given"] == "", np.array(dataset.class_names)[true])
        for stranger in given[~given.isin(dataset.class_names)][:1]:
            refuse(given == stranger, f"has an {unknown('class', stranger, dataset.class_names)}")
        lines = lines.assign(given=given)
    splits = splits_in(lines, dataset)
    for split in splits:
        with at(f"the {_describe(split.sampling, split.labels, split.repeat)} of {name}"):
            _check_size(split, dataset)
    return splits


def _check_size(split: Split, dataset: Dataset) -> None:
    kind, noise = sampling_parts(split.sampling)
    if not len(split.rows):
        raise InputError(f"it has no row to train on. Give some the role {TRAIN}.")
    if not split.is_scored(dataset.classes).any():
        raise InputError("it leaves no row to score. List only the rows that are labelled.")
    if noise is not None and split.given is None:
        raise InputError("it needs its labels, in a column 'given'.")
    in_each_class = set(np.bincount(dataset.classes[split.rows])) == {split.labels}
    is_nominal = kind in ("per-class", PUBLISHED) or split.test is not None
    if split.labels != len(split.rows) and not in_each_class and not is_nominal:
        raise InputError(
            f"it has {len(split.rows)} rows. Is the file whole? If 'labels' counts each "
            "class's rows, add a column 'sampling' that holds per-class."
        )


def _picked(
    splits: list[Split], samplings: list[str], dataset: Dataset, config: Config
) -> list[Split]:
    """Each of `samplings` at each label count and repeat: the config's, or else all there are."""
    by_key = {(split.sampling, split.labels, split.repeat): split for split in splits}
    counts = sorted({count for sampling, count, _ in by_key if sampling in samplings})
    if "label_counts" in config.model_fields_set:
        counts = config.counts_for(len(dataset.classes))
    repeats = sorted({repeat for _, count, repeat in by_key if count in counts})
    if "repeats" in config.model_fields_set:
        repeats = repeats[: config.repeats] if len(repeats) >= config.repeats else []
    wanted = list(product(samplings, counts, repeats))
    missing = [key for key in wanted if key not in by_key]
    if missing or not wanted:
        kinds, counts, repeats = (sorted(set(values)) for values in zip(*by_key, strict=True))
        raise InputError(
            f"{dataset.name} has no {_describe(*missing[0]) if missing else 'such splits'}. It has "
            f"{len(repeats)} repeats of {counts} labels, called {', '.join(kinds)}. Each count "
            "needs the same repeats. Make 'label_counts', 'repeats' and 'sampling' match."
        )
    return [by_key[key] for key in wanted]


def _at_each_noise(splits: list[Split], dataset: Dataset, config: Config) -> list[Split]:
    """Labels that a file gives stay as they are, so `label_noise` may only describe them."""
    noises = config.label_noise
    if splits[0].given is None:
        return [with_noise(s, dataset.classes, noise, config) for noise in noises for s in splits]
    for split in splits:
        wrong = np.count_nonzero(split.given != dataset.classes[split.rows])
        agrees = len(noises) == 1 and abs(wrong - noises[0] * len(split.rows)) < 1
        if any(noises) and not agrees and sampling_parts(split.sampling)[1] is None:
            raise InputError(
                f"its column 'given' has {wrong} of {len(split.rows)} labels wrong, and no noise "
                "is added to those. Remove that column, or 'label_noise'."
            )
    return splits


def _describe(sampling: str, count: int, repeat: int) -> str:
    kind = "" if sampling == FIXED else f"{sampling} "
    return f"{kind}split with labels {count} and repeat {repeat}"
