"""A user's table as it was given: names, cells and their places, with nothing interpreted."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from llgc_repro.support.arrays import Flags, Integers, Matrix, dense
from llgc_repro.support.errors import InputError, unknown
from llgc_repro.tables.column import TEXT, Column, joined
from llgc_repro.tables.source import option
from llgc_repro.tables.spelling import name_key

_WIDEST_SPARSE = 1_000  # written out with its zeros, a wider matrix would fill the disk
_MOST_LISTED = 12


@dataclass(eq=False)
class Origin:
    """The file that a table came from, and where in it the table lies."""

    data: bytes = b""
    stamp: tuple[int, int] | None = None  # the file's size and time, from before it was read
    separator: str = ""
    sheet: str = ""
    header: Sequence[str] = ()  # a text file's, with any spaces around the names
    header_row: int = 0
    titles: Sequence[int] = ()  # the rows above the header
    positions: list[int] = field(default_factory=list)  # of the table's columns, from 0
    width: int = 0  # the first place in a sheet that is free for an added column
    sorts_apart: bool = False  # the sheet's filter ends short of that place, so cannot take it in


@dataclass(eq=False)
class Table:
    """The rows to fit."""

    header: list[str]  # blank where a column has no name
    columns: list[Column]
    rows: Integers  # as a spreadsheet numbers them; in memory, positions from 0
    lines: Integers | None = None  # where each row starts in a text file
    places: list[str] | None = None  # what messages call each row, if not its number
    whole: "Table | None" = None  # all the rows under the header, if some are left out of the fit
    matrix: Matrix | None = None  # features that are used as they are, and are not in `columns`
    links: Any = None  # that the file itself held: pairs of positions, or a sparse matrix
    masks: dict[str, Flags] | None = None  # "train", "validation", "test": each splits × rows
    index: "Table | None" = None  # a DataFrame's named index, by which links may name the rows
    label: str | None = None  # where the format settles which column that is
    short_row: str = ""  # the place of the first row that lacks its last cell
    path: Path | None = None
    name: str = "the table"
    format: str = ""  # the file's suffix
    origin: Origin = field(default_factory=Origin, repr=False)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return [name or f"column{at + 1}" for at, name in enumerate(self.header)]

    @property
    def has_names(self) -> bool:
        return any(self.header)

    @property
    def suffix(self) -> str:
        """The format that an output takes unless another is asked for."""
        if self.format in (".xlsx", ".xlsm", ".parquet", ".jsonl"):
            return self.format
        return ".xlsx" if self.origin.sheet else ".csv"

    def find(self, wanted: str) -> int:
        """The index of a column, given its name in any spelling or else its number."""
        names, width = self.names, len(self.header)
        is_number = wanted.strip().removeprefix("-").isdecimal()
        for spell in (str.strip,) if is_number else (str.strip, name_key):
            matches = [at for at, name in enumerate(names) if spell(name) == spell(wanted)]
            if len(matches) == 1:
                return matches[0]
            if matches:
                numbers = " and ".join(str(index + 1) for index in matches)
                raise InputError(f"columns {numbers} are each called {wanted!r}. Give the number.")
        if not is_number:
            raise InputError(unknown("column", wanted, names))
        number = int(wanted)
        if not 1 <= abs(number) <= width:
            raise InputError(f"there is no column {number}. Give 1 to {width}, or -1 for the last.")
        return number - 1 if number > 0 else width + number

    def where(self, row: int) -> str:
        if self.places is not None:
            return self.places[row]
        if self.lines is None or self.lines[row] == self.rows[row]:
            return f"row {self.rows[row]}"
        return f"row {self.rows[row]} (line {self.lines[row]})"

    def quote(self, index: int, text: str) -> str:
        """A cell of a column and its first place, for a message."""
        texts, codes = self.columns[index].levels
        return f"{text!r:.40} on {self.where(int(np.argmax(codes == texts.index(text))))}"

    def texts(self, index: int) -> list[str]:
        return self.columns[index].texts.to_pylist()

    def cells(self, rows: Iterable[int]) -> list[list[str]]:
        chosen = np.fromiter(rows, np.int64)
        columns = [column.take(chosen).texts.to_pylist() for column in self.columns]
        return [[column[at] for column in columns] for at in range(len(chosen))]

    def take(self, rows: Integers) -> Self:
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            rows=self.rows[rows],
            lines=None if self.lines is None else self.lines[rows],
            places=self.places and [self.places[row] for row in rows],
            whole=None,
            matrix=None if self.matrix is None else self.matrix[rows],
            links=None,
            masks=None,
            index=None,
        )

    def blank_rows(self, rows: Integers, besides: int | None = None) -> Integers:
        """Those of the `rows` in which every cell is blank, `besides` that of one column."""
        for index, column in enumerate(self.columns):
            if len(rows) and index != besides:
                rows = rows[column.take(rows).is_blank]
        return rows

    @property
    def rows_left_out(self) -> Integers:
        return self.rows[:0] if self.whole is None else np.setdiff1d(self.whole.rows, self.rows)

    def with_columns(self, kept: list[int]) -> Self:
        header, columns = [self.header[at] for at in kept], [self.columns[at] for at in kept]
        return replace(self, header=header, columns=columns)

    def in_columns(self) -> Self:
        """The table with its `matrix` as columns. Row numbers stand for a wide sparse one."""
        if self.matrix is None:
            return self
        if isinstance(self.matrix, np.ndarray) or self.matrix.shape[1] <= _WIDEST_SPARSE:
            names, values = [""] * self.matrix.shape[1], list(dense(self.matrix).T)
        else:
            names, values = ["row"], [self.rows]
        columns = [*map(Column.of, values), *self.columns]
        return replace(self, header=names + self.header, columns=columns, matrix=None)


def stamp(path: Path) -> tuple[int, int] | None:
    """What shows that a file has changed."""
    status = path.stat() if path.is_file() else None
    return status and (status.st_size, status.st_mtime_ns)


def uneven(place: str, cells: int, width: int) -> InputError:
    return InputError(
        f"{place} has {counted(cells, 'cell')} where the table has {width} columns. Give each "
        "column a name, write ? for a missing value and quote a cell that holds the separator; or "
        f"name the separator with {option('separator', 'CHARACTER')}."
    )


def counted(count: int, noun: str) -> str:
    """`1 class`, `2 classes`."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Iterable[object], most: int = _MOST_LISTED) -> str:
    texts = list(map(str, items))
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def as_table(data: Any) -> Table:
    """A frame, a series, a dict of columns, rows or texts; or an array, which stays a matrix."""
    if isinstance(data, Table):
        return data
    if hasattr(data, "to_frame"):
        data = data.to_frame()
    if isinstance(data, pa.Table):
        fields = zip(data.schema, data.columns, strict=True)
        named = [(each.name, replace(_column(cells), declared=each)) for each, cells in fields]
    elif hasattr(data, "get_columns"):  # polars
        named = [(series.name, _column(series)) for series in data.get_columns()]
    elif isinstance(data, Mapping) or hasattr(data, "iloc"):
        named = [(name, _column(values)) for name, values in data.items()]
    else:
        return _from_array(data)
    columns = [column for _, column in named]
    lengths = set(map(len, columns))
    if len(lengths) != 1 or 0 in lengths:
        raise InputError("a table needs one or more rows, and columns that are equally long.")
    return Table([str(name) for name, _ in named], columns, np.arange(lengths.pop()))


def _from_array(data: Any) -> Table:
    if sparse.issparse(data):
        matrix = sparse.csr_array(data, dtype=np.float64)
        return Table([], [], np.arange(matrix.shape[0]), matrix=matrix)
    array = np.asarray(data, dtype=object if isinstance(data, list | tuple) else None)
    if array.dtype.names:
        return as_table({name: array.ravel()[name] for name in array.dtype.names})
    if array.dtype.kind == "c" or not array.ndim or not array.size:
        raise InputError(
            f"this {type(data).__name__} has the type {array.dtype} and the shape {array.shape}. "
            "Give a DataFrame, or rows of real numbers or text."
        )
    array = array.reshape(len(array), -1)
    if array.dtype == object and not any(isinstance(cell, str | bytes) for cell in array.flat):
        if isinstance(array.flat[0], list | tuple | np.ndarray):
            raise InputError("the rows must be equally long.")
        with suppress(TypeError, ValueError):  # as for dates
            array = array.astype(np.float64)
    if array.dtype.kind in "biuf":
        return Table([], [], np.arange(len(array)), matrix=array.astype(np.float64, copy=False))
    return nameless_columns(array)


def nameless_columns(array: np.ndarray) -> Table:
    columns = list(map(Column.of, array.reshape(len(array), -1).T))
    return Table([""] * len(columns), columns, np.arange(len(array)))


def _column(values: Any) -> Column:
    """In Arrow's type, if the values come with a type that it has."""
    if not hasattr(values, "__len__") or isinstance(values, str):
        raise InputError(f"a column must be a list of values, not {values!r:.40}.")
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):  # mixed types, Int128
        if isinstance(values, pd.Series):
            array = pa.array(values, from_pandas=True)
            if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
                values = array
        elif hasattr(values, "to_arrow") and not values.dtype.is_object():
            values = values.to_arrow()
    if isinstance(values, pd.Series):
        return Column.of(values.to_numpy(dtype=object, na_value=None))  # type: ignore[call-overload]
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        return Column.of(values.to_list() if hasattr(values, "to_list") else values)
    array = joined(values) if isinstance(values, pa.ChunkedArray) else values
    if "_view" in str(array.type):  # from which Arrow cannot take rows
        array = array.cast(TEXT) if array.type == pa.string_view() else pa.array(array.to_pylist())
    return Column(array, categorical=isinstance(array, pa.DictionaryArray))
