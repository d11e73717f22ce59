"""A DataFrame or an array as a `Table`. Neither pandas nor polars is imported for it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from llgc_repro.support.errors import InputError
from llgc_repro.tables.column import Column, joined
from llgc_repro.tables.table import Table


def as_table(data: Any) -> Table:
    """A frame, a series, a dict of columns, rows or texts; or an array, which stays a matrix."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pa.Table):
        named = list(zip(data.column_names, data.columns, strict=True))
    elif hasattr(data, "to_frame"):
        return as_table(data.to_frame())
    elif hasattr(data, "get_columns"):  # polars
        named = [(series.name, series) for series in data.get_columns()]
    elif isinstance(data, Mapping) or hasattr(data, "iloc"):
        named = list(data.items())
    else:
        return _from_array(data)
    columns = [_column(values) for _, values in named]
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
    if hasattr(values, "iloc"):
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
            return Column.of(values.to_numpy())
        with suppress(pa.ArrowException, TypeError, OverflowError):  # as for words among numbers
            array = pa.array(values, from_pandas=True)
            if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
                return _column(array)
        return Column.of(values.to_numpy(dtype=object, na_value=None))
    if hasattr(values, "to_arrow"):
        values = values.to_list() if values.dtype.is_object() else values.to_arrow()
    if isinstance(values, pa.ChunkedArray):
        values = joined(values)
    if isinstance(values, pa.DictionaryArray):
        return Column(values.dictionary_decode(), categorical=True)
    if not hasattr(values, "__len__") or isinstance(values, str):
        raise InputError(f"a column must be a list of values, not {values!r:.40}.")
    return Column(values) if isinstance(values, pa.Array) else Column.of(values)
