"""Load a bundled data set or a user's file: its features, its classes and a summary."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from llgc_repro.columns.encoder import Encoder, fit_encoder
from llgc_repro.support.arrays import Integers, Matrix
from llgc_repro.support.errors import at
from llgc_repro.support.features import Features
from llgc_repro.support.files import bundled
from llgc_repro.tables.benchmarks import BENCHMARKS, load_benchmark
from llgc_repro.tables.classes import UNLABELLED, find_label, read_classes
from llgc_repro.tables.column import Column
from llgc_repro.tables.frames import as_table
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table, counted

_ROWS_AT_ONCE = 4_096
_BUNDLED_FORM = {"label": "class", "header": 1, "separator": ",", "encoding": "utf-8"}


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    title: str
    encoded: Features
    classes: Integers  # positions in `class_names`, or -1 for a row with no label
    class_names: tuple[str, ...]
    summary: str  # what was read and, on a second line, what was used as what
    table: Table = field(repr=False)
    label_column: int | None
    encoder: Encoder = field(repr=False)

    @property
    def features(self) -> Matrix:
        """Finite, and not scaled."""
        return self.encoded.matrix

    @cached_property
    def checksum(self) -> str:
        """Of `features` and the classes."""
        features = self.encoded
        digest, positions = hashlib.sha256(str(features.shape).encode()), [self.classes]
        if sparse.issparse(features[:1].matrix):
            matrix = sparse.csr_array(features.matrix)
            digest.update(np.ascontiguousarray(matrix.data, "<f8").data)
            positions = [matrix.indptr, matrix.indices, self.classes]
        else:  # by blocks, since `auto` never needs the whole matrix
            for start in range(0, len(features), _ROWS_AT_ONCE):
                block = features[start : start + _ROWS_AT_ONCE].matrix
                digest.update(np.ascontiguousarray(block, "<f8").data)
        for part in positions:
            digest.update(np.ascontiguousarray(part, "<i8").data)
        return digest.hexdigest()


def load_dataset(source: Source) -> Dataset:
    if not source.path and source.name in BENCHMARKS:
        return _load_benchmark(source)
    path = source.path or str(bundled("data") / f"{source.name}.csv")
    if not source.path:
        source = source.model_copy(update=_BUNDLED_FORM)
    table = read_table(source.model_copy(update={"path": path}))
    with at(table.path or table.name):
        return interpret(table, source)


def _load_benchmark(source: Source) -> Dataset:
    matrix, labels = load_benchmark(source.name)
    table = as_table(matrix)
    table.name, table.header, table.columns = source.name, ["class"], [Column.of(labels)]
    return interpret(table, source.model_copy(update={"unlabelled": ("?",)}))  # -1 is a class


def interpret(table: Table, source: Source) -> Dataset:
    label, labels = find_label(table, source), "no column of labels"
    classes: Integers = np.full(len(table), UNLABELLED)
    class_names: tuple[str, ...] = ()
    label_notes: list[str] = []
    if label is not None:
        exact = label in map(table.find, source.keep)
        classes, class_names, label_notes = read_classes(table, label, source.unlabelled, exact)
        given = counted(int(np.count_nonzero(classes != UNLABELLED)), "label")
        labels = f"{given} of {counted(len(class_names), 'class')} in {table.names[label]!r}"
    encoder, features, notes = fit_encoder(table, source, label)
    width = counted(len(encoder.parts) or features.shape[1], "feature column")
    read = f"Read {counted(len(table), 'row')} from {table.name}: {width}, {labels}."
    summary = f"{read}\n{' '.join(table.notes + notes + label_notes)}".strip()
    return Dataset(
        source.name, source.title, features, classes, class_names, summary, table, label, encoder
    )
