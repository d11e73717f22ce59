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
    is_coded = isinstance(array, pa.DictionaryArray)
    if "_view" in str(array.type):  # from which Arrow cannot take rows
        array = array.cast(TEXT) if array.type == pa.string_view() else pa.array(array.to_pylist())
    return Column(array, categorical=is_coded)
