"""Write a user's table back, with added columns, as a clean CSV or a workbook."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from llgc_repro.errors import InputError
from llgc_repro.files import atomic
from llgc_repro.progress import stage
from llgc_repro.tables.identifiers import ADDED_BY_LABEL, earlier_results
from llgc_repro.tables.load import Dataset
from llgc_repro.tables.numerals import plain
from llgc_repro.tables.table import JOINT, Block, as_texts

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_WIDEST_SPARSE = 1_000  # written out with its zeros, a wider matrix would fill the disk
_NEEDS_QUOTES = ',"\r\n'


def check_writable(dataset: Dataset, path: Path) -> None:
    """Refuse, before any work is done, a path that `write_table` could not write."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise InputError(f"{path}: the output must end in .csv or .xlsx. Rename it.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: a file cannot be written there. Choose another path.")
    rows, columns = len(dataset.table) + 1, len(dataset.columns) + len(ADDED_BY_LABEL)
    if suffix == ".xlsx" and (rows > _SHEET_ROWS or columns > _SHEET_COLUMNS):
        raise InputError(
            f"{path}: a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and "
            f"this table has {rows:,} and {columns:,}. Write a .csv file."
        )


def write_table(dataset: Dataset, added: Mapping[str, ArrayLike], path: Path) -> list[str]:
    """Write the table and then the `added` columns, and return the names that those were given.

    They replace the columns that an earlier `label` added. If the user has a column of the same
    name, that one stays, and all the added names end in `_2`.
    """
    check_writable(dataset, path)
    table = dataset.table
    extra = [np.asarray(values) for values in added.values()]
    if any(values.shape != (len(table),) for values in extra):
        raise ValueError("an added column needs one value for each row")
    stale = {
        index
        for group in earlier_results(table.header)
        if dataset.label_column not in group
        for name, index in zip(ADDED_BY_LABEL, group, strict=True)
        if name in added
    }
    kept = [index for index in range(len(table.columns)) if index not in stale]
    own = _sparse_names(dataset) + [table.name(index) for index in kept]
    names = _free_names(list(added), own)
    as_csv = path.suffix.lower() == ".csv"

    def blocks() -> Iterator[Block]:
        with stage(f"Writing {path.name}", len(table)) as advance:
            for number, start in enumerate(range(0, len(table), table.block_rows)):
                rows = slice(start, start + table.block_rows)
                texts = table.block(number)
                for index, mark in dataset.decimal_marks.items():
                    texts[index] = plain(texts[index], mark)
                typed = [] if as_csv else [values[rows] for values in table.stored]
                yield [
                    *map(_joined, _sparse_columns(dataset, rows)),
                    *(typed[index] if typed else texts[index] for index in kept),
                    *(
                        values[rows] if values.dtype == bool else _joined(values[rows])
                        for values in extra
                    ),
                ]
                advance(len(table.lines[rows]))

    try:
        with atomic(path) as scratch:
            if as_csv:
                _write_csv(chain([[*own, *names]], blocks()), scratch)
            else:
                from llgc_repro.tables.sheet import write_sheet

                numeric = {at for at, index in enumerate(kept) if index in dataset.decimal_marks}
                write_sheet(own + names, blocks(), numeric, scratch)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Close it, make room, or choose another path."
        ) from None
    return names


def _free_names(wanted: list[str], taken: list[str]) -> list[str]:
    folded = {name.casefold() for name in taken}
    endings = chain([""], (f"_{number}" for number in count(2)))
    choices = ([name + ending for name in wanted] for ending in endings)
    return next(names for names in choices if folded.isdisjoint(map(str.casefold, names)))


def _sparse_names(dataset: Dataset) -> list[str]:
    if dataset.table.matrix is None:
        return []
    width = dataset.table.matrix.shape[1]
    return ["row"] if width > _WIDEST_SPARSE else [f"column{at + 1}" for at in range(width)]


def _sparse_columns(dataset: Dataset, rows: slice) -> Iterable[Any]:
    matrix = dataset.table.matrix
    if matrix is None:
        return []
    return [dataset.lines[rows]] if matrix.shape[1] > _WIDEST_SPARSE else matrix[rows].toarray().T


def _write_csv(blocks: Iterable[Block], path: Path) -> None:
    # The csv module inspects each character in turn, which takes several times as long.
    with path.open("w", encoding="utf-8", newline="") as file:
        for block in blocks:
            columns = [
                map(_quoted, text.split(JOINT)) if _needs_quotes(text) else text.split(JOINT)
                for text in map(_joined, block)
            ]
            file.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def _joined(column: str | NDArray[Any]) -> str:
    return column if isinstance(column, str) else JOINT.join(as_texts(column))


def _needs_quotes(text: str) -> bool:
    return any(character in text for character in _NEEDS_QUOTES)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _needs_quotes(cell) else cell
