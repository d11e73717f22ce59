"""Load a bundled data set or a user's file: its features, classes and links, and a summary."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.columns.encoder import Encoder, fit_encoder
from llgc_repro.columns.identifiers import id_column
from llgc_repro.support.arrays import Integers, Matrix
from llgc_repro.support.errors import at
from llgc_repro.support.features import Features
from llgc_repro.support.files import bundled
from llgc_repro.tables.benchmarks import BENCHMARKS, load_benchmark
from llgc_repro.tables.classes import UNLABELLED, find_label, read_classes
from llgc_repro.tables.column import Column
from llgc_repro.tables.links import read_links
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table, as_table, counted

_ROWS_AT_ONCE = 4_096
_BUNDLED_FORM = {"label": "class", "header": 1, "separator": ",", "encoding": "utf-8"}


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    title: str
    encoded: Features
    links: sparse.csr_array | None
    classes: Integers  # positions in `class_names`, or -1 for a row with no label
    class_names: tuple[str, ...]
    summary: str  # what was read and, on a second line, what was used as what
    table: Table = field(repr=False)
    encoder: Encoder = field(repr=False)

    @property
    def features(self) -> Matrix:
        """Finite, and not scaled."""
        return self.encoded.matrix

    @property
    def class_sizes(self) -> list[int]:
        return np.bincount(self.classes[self.classes != UNLABELLED]).tolist()

    @cached_property
    def checksum(self) -> str:
        """Of `features` and the classes."""
        features = self.encoded
        hashed, positions = hashlib.sha256(str(features.shape).encode()), [self.classes]
        if sparse.issparse(features[:1].matrix):
            matrix = sparse.csr_array(features.matrix)
            hashed.update(np.ascontiguousarray(matrix.data, "<f8").data)
            positions = [matrix.indptr, matrix.indices, self.classes]
        else:  # by blocks, since `auto` never needs the whole matrix
            for start in range(0, len(features), _ROWS_AT_ONCE):
                block = features[start : start + _ROWS_AT_ONCE].matrix
                hashed.update(np.ascontiguousarray(block, "<f8").data)
        for part in positions:
            hashed.update(np.ascontiguousarray(part, "<i8").data)
        return hashed.hexdigest()

    @cached_property
    def checksum_of_rest(self) -> str:
        """Of what `features` leaves out: gaps, the columns that only `auto` takes, and links."""
        parts: list[Any] = [self.links]
        for place, group in enumerate(self.encoded.groups):
            if group.optional:
                parts.append(group.values)
            elif isinstance(group.values, np.ndarray) and np.isnan(group.values.sum()):
                parts += [place, np.argwhere(np.isnan(group.values))]
        return _digest(parts)

    @property
    def identity(self) -> list[Any]:
        """All that a method may see. `auto` tells `0` and `1` from `no` and `yes`."""
        kinds = [(group.kind, group.width, group.gap) for group in self.encoded.groups]
        return [self.checksum, self.checksum_of_rest, str(kinds)]


def load_dataset(
    source: Source, folder: Path = Path(), table: Table | None = None, links: Any = None
) -> Dataset:
    """Its paths start from `folder`. A `table` or `links` in memory stand in place of files."""
    paths = {key: path for key in ("path", "links") if (path := getattr(source, key))}
    paths = {key: str(folder / Path(path).expanduser()) for key, path in paths.items()}
    source = source.model_copy(update=paths)
    if table is None:
        source, table = (source, read_table(source)) if source.path else _read_named(source)
    with at(table.path or source.name):
        return _interpret(table, source, source.links if links is None else links)


def _read_named(source: Source) -> tuple[Source, Table]:
    """The table of a bundled data set, and its source with the form of that table filled in."""
    if source.name in BENCHMARKS:
        matrix, labels = load_benchmark(source.name)
        table = as_table(matrix)
        table.name, table.header, table.columns = source.name, ["class"], [Column.of(labels)]
        return source.model_copy(update={"unlabelled": ("?",)}), table  # -1 is a class
    source = source.model_copy(update=_BUNDLED_FORM)
    path = str(bundled("data") / f"{source.name}.csv")
    return source, read_table(source.model_copy(update={"path": path}))


def _interpret(table: Table, source: Source, given_links: Any) -> Dataset:
    label, labels = find_label(table, source), "no column of labels"
    classes: Integers = np.full(len(table), UNLABELLED)
    class_names: tuple[str, ...] = ()
    label_notes: list[str] = []
    if label is not None:
        exact = label in map(table.find, source.keep)
        classes, class_names, label_notes = read_classes(table, label, source.unlabelled, exact)
        given = counted(int(np.count_nonzero(classes != UNLABELLED)), "label")
        labels = f"{given} of {counted(len(class_names), 'class')} in {table.names[label]!r}"
    identity = None if given_links is None else id_column(table, source)
    links, link_notes = read_links(table, given_links, identity)
    encoder, features, notes = fit_encoder(table, source, label, may_be_empty=links is not None)
    width = counted(len(encoder.parts) or features.shape[1], "feature column")
    read = f"Read {counted(len(table), 'row')} from {table.name}: {width}, {labels}."
    return Dataset(
        name=source.name,
        title=source.title,
        encoded=features,
        links=links,
        classes=classes,
        class_names=class_names,
        summary=f"{read}\n{' '.join(table.notes + link_notes + notes + label_notes)}".strip(),
        table=table,
        encoder=encoder,
    )


def _digest(parts: Iterable[Any]) -> str:
    """Of arrays, dense or sparse, and of plain values. The width of a number's type is ignored."""
    hashed = hashlib.sha256()
    for part in parts:
        if sparse.issparse(part):
            rows = sparse.csr_array(part)
            hashed.update(_digest([rows.shape, rows.indptr, rows.indices, rows.data]).encode())
        elif isinstance(part, np.ndarray):
            hashed.update(str(part.shape).encode())
            for start in range(0, len(part), _ROWS_AT_ONCE):
                hashed.update(np.ascontiguousarray(part[start : start + _ROWS_AT_ONCE], "<f8").data)
        else:
            hashed.update(f"{part!r}/".encode())
    return hashed.hexdigest()
