"""Load a bundled data set or a user's file."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from llgc_repro.arrays import Integers, Matrix
from llgc_repro.errors import InputError
from llgc_repro.features import Features
from llgc_repro.files import bundled
from llgc_repro.tables.classes import UNLABELLED, read_classes
from llgc_repro.tables.features import read_features
from llgc_repro.tables.formats import read_table
from llgc_repro.tables.formats.layout import uneven
from llgc_repro.tables.source import LABEL_NAMES, Source
from llgc_repro.tables.table import Table, counted, name_key

_BUNDLED_FORM = {
    "label": "class",
    "header": 1,
    "separator": ",",
    "encoding": "utf-8",
}


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    title: str
    encoded: Features
    classes: Integers  # positions in `class_names`, or -1 for a row with no label
    class_names: tuple[str, ...]
    feature_names: tuple[str, ...]  # none for a sparse matrix
    summary: str  # what was read and, on a second line, what was dropped, encoded and filled
    checksum: str  # of the features and classes
    table: Table = field(repr=False)
    label_column: int | None
    decimal_marks: dict[int, str] = field(repr=False)  # of the columns used as numbers

    @property
    def features(self) -> Matrix:
        """Finite, and not scaled."""
        return self.encoded.matrix

    @property
    def lines(self) -> Integers:
        """Each row's line in a text file, or its row in a sheet or an array, from 1."""
        return self.table.lines

    @property
    def columns(self) -> list[str]:
        """The names of the file's own columns."""
        return self.table.names

    def cells(self, rows: Iterable[int]) -> list[list[str]]:
        """A few rows as the file has them, for printing under `columns`."""
        return [self.table.row(int(row)) for row in rows]


def load_dataset(source: Source) -> Dataset:
    if source.path:
        path = Path(source.path)
    else:
        path, source = (
            bundled("data") / f"{source.name}.csv",
            source.model_copy(update=_BUNDLED_FORM),
        )
    try:
        return _interpret(read_table(path, source), source, path.name)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def _interpret(table: Table, source: Source, file_name: str) -> Dataset:
    label = _find_label(table, source)
    width = len(table.columns)
    if table.short_line and label != width - 1:  # only a label is safe to take as left out
        raise uneven(f"line {table.short_line}", width - 1, width)

    classes: Integers = np.full(len(table), UNLABELLED)
    class_names: tuple[str, ...] = ()
    labels, label_notes = "no column of labels", list[str]()
    if label is not None:
        exact = label in map(table.find, source.keep)
        classes, class_names, label_notes = read_classes(table, label, source.unlabelled, exact)
        labelled = counted(int(np.count_nonzero(classes != UNLABELLED)), "label")
        labels = f"{labelled} of {counted(len(class_names), 'class')} in {table.name(label)!r}"

    features: Matrix
    if table.matrix is None:
        features, feature_names, marks, notes = read_features(table, source, label)
    elif source.drop or source.categorical:
        raise InputError("a sparse matrix is used as it is. Remove `drop` and `categorical`.")
    else:
        features, feature_names, marks, notes = table.matrix, (), {}, []
    rows, columns = counted(len(table), "row"), counted(features.shape[1], "feature")
    read = f"Read {rows} from {file_name}: {columns}, {labels}."
    summary = f"{read}\n{' '.join(table.notes + notes + label_notes)}".strip()
    return Dataset(
        name=source.name,
        title=source.title,
        encoded=Features.of(features),
        classes=classes,
        class_names=class_names,
        feature_names=feature_names,
        summary=summary,
        checksum=_checksum(features, classes),
        table=table,
        label_column=label,
        decimal_marks=marks,
    )


def _find_label(table: Table, source: Source) -> int | None:
    if wanted := table.label or source.label:
        return table.find(wanted)
    dropped = set(map(table.find, source.drop))
    named = {at for at, name in enumerate(table.header) if name_key(name) in LABEL_NAMES} - dropped
    if len(named) > 1:
        names = " or ".join(repr(table.name(index)) for index in sorted(named))
        raise InputError(f"the labels could be in {names}. Choose with `label`.")
    return named.pop() if named else None


def _checksum(features: Matrix, classes: Integers) -> str:
    digest = hashlib.sha256(str(features.shape).encode())
    if isinstance(features, np.ndarray):
        values, positions = features, [classes]
    else:
        values, positions = features.data, [features.indptr, features.indices, classes]
    digest.update(np.ascontiguousarray(values, "<f8").data)
    for part in positions:
        digest.update(np.ascontiguousarray(part, "<i8").data)
    return digest.hexdigest()
