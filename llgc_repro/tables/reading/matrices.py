"""NumPy's and MATLAB's files of arrays, dense or sparse. Nothing is unpickled."""

import io
import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io.matlab import loadmat, matfile_version, varmats_from_mat, whosmat

from llgc_repro.support.errors import at
from llgc_repro.support.settings import normalise_name
from llgc_repro.tables.reading.named_arrays import NEEDED, Arrays, table_of_arrays
from llgc_repro.tables.reading.unpack import check_unpacked, read_bytes, reading
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import Table, listed

_CSR_PARTS = ("data", "indices", "indptr", "shape")
_MATLAB_OBJECTS = {"struct", "object", "function", "opaque"}


def read_arrays(data: bytes, source: Source) -> Table:
    """Labels are a column of the features, another array in the file, or a .npy file beside it."""
    path, label = Path(source.path or ""), source.label
    arrays, unread = _load(data, path)
    if label and label.lower().endswith(".npy"):
        beside = path.parent / label
        with at(f"its labels, {beside}"):
            label = "label"
            arrays[label] = next(iter(_load(read_bytes(beside), beside)[0].values()))
    table = table_of_arrays(arrays, label, source.sheet)
    if unused := [*arrays, *unread]:
        table.notes.append(f"Not used, of the file's arrays: {listed(unused)}.")
    table.rows = table.rows + 1
    return table


def _load(data: bytes, path: Path) -> tuple[Arrays, list[str]]:
    """The arrays, and the names of the objects, which stay unread."""
    if ".mat" in map(str.lower, path.suffixes[-2:]):
        return _load_matlab(data)
    with reading("NumPy arrays of numbers or text (objects are never unpickled)"):
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"X": loaded}, []
        arrays, unread = {}, []
        for name in loaded:
            try:
                arrays[name] = loaded[name]
            except ValueError:  # a pickle
                if normalise_name(name) in NEEDED:
                    raise
                unread.append(name)
        if {"format", "shape", "data"} <= set(arrays):
            own = {*_CSR_PARTS, "format", "row", "col", "_is_array"}
            arrays = {name: values for name, values in arrays.items() if name not in own}
            arrays["X"] = sparse.load_npz(io.BytesIO(data))
        # A collection of graphs keeps each matrix in parts: adj_data, or adj_matrix.data, ...
        for start in [name.removesuffix("indptr") for name in arrays if name.endswith("indptr")]:
            *parts, shape = (arrays.pop(start + part) for part in _CSR_PARTS)
            arrays[start[:-1] or "X"] = sparse.csr_array(tuple(parts), shape=tuple(shape))
        return arrays, unread


def _load_matlab(data: bytes) -> tuple[Arrays, list[str]]:
    """Each variable is read alone, since SciPy fails on some objects."""
    arrays, unread = {}, []
    with reading("a MATLAB file of version 7 or earlier (`save -v7`)"):
        whole = io.BytesIO(data)
        has_objects = matfile_version(whole)[0] == 1  # the format of versions 5 to 7
        for part_name, part in varmats_from_mat(whole) if has_objects else [("", whole)]:
            try:
                variables = whosmat(part)
            except TypeError:  # a string, table or other object, which has no shape
                variables = [(part_name, (), "object")]
            for name, shape, kind in variables:
                if kind in _MATLAB_OBJECTS:
                    unread.append(name)
                elif not name.startswith("__"):
                    check_unpacked(0 if kind == "sparse" else math.prod(shape), len(data))
                    arrays[name] = _without_cells(loadmat(part, variable_names=[name])[name])
    return arrays, unread


def _without_cells(values: Any) -> Any:
    """A cell array of names, as an array of text."""
    if values.dtype != object:
        return values
    texts = [str(cell.flat[0]) if cell.size else "" for cell in values.flat]
    return np.reshape(texts, values.shape)
