"""A DataFrame or an array as a `Table`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import TEXT, Column, joined
from llgc_repro.tables.table import Table


def as_table(data: Any) -> Table:
    """A frame, a series, a dict of columns, rows or texts; or an array, which stays a matrix."""
    if isinstance(data, Table):
        return data
    if hasattr(data, "to_frame"):
        data = data.to_frame()
    if isinstance(data, pa.Table):
        fields = zip(data.schema, data.columns, strict=True)
        named = [(each.name, replace(_column(cells), declared=each)) for each, cells in fields]
    elif hasattr(data, "get_columns"):
        named = [(series.name, _polars_column(series)) for series in data.get_columns()]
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
        return as_table(_fields_of(array))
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


def _fields_of(array: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of a structured array. A field of several values gives several columns."""
    columns = {}
    for name in array.dtype.names or ():
        values = array[name].reshape(array.size, -1).T
        for at, column in enumerate(values, 1):
            columns[name if len(values) == 1 else f"{name}{at}"] = column
    return columns


def _column(values: Any) -> Column:
    if isinstance(values, pd.Series):
        return _pandas_column(values)
    if hasattr(values, "to_arrow"):
        return _polars_column(values)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _arrow_column(values)
    if not hasattr(values, "__len__") or isinstance(values, str):
        raise InputError(f"a column must be a list of values, not {values!r:.40}.")
    return Column.of(values)


def _pandas_column(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return Column.of(series.to_numpy())
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):  # as for mixed types
        array = pa.array(series, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return _arrow_column(array)
    return Column.of(series.to_numpy(dtype=object, na_value=None))


def _polars_column(series: Any) -> Column:
    if not series.dtype.is_object():
        with suppress(pa.ArrowException):  # Arrow has no Int128
            return _arrow_column(series.to_arrow())
    return Column.of(series.to_list())


def _arrow_column(cells: pa.Array | pa.ChunkedArray) -> Column:
    array = joined(cells) if isinstance(cells, pa.ChunkedArray) else cells
    is_coded = isinstance(array, pa.DictionaryArray)
    if "_view" in str(array.type):  # from which Arrow cannot take rows
        array = array.cast(TEXT) if array.type == pa.string_view() else pa.array(array.to_pylist())
    return Column(array, categorical=is_coded)
