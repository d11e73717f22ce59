"""NumPy and MATLAB arrays, dense or sparse. Nothing is unpickled."""

import io
import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.support.errors import InputError, at, unknown
from llgc_repro.support.settings import choose, normalise_name
from llgc_repro.tables.column import Column
from llgc_repro.tables.frames import as_table, nameless_columns
from llgc_repro.tables.reading.unpack import check_shape, check_unpacked, read_bytes, reading
from llgc_repro.tables.source import LABEL_NAMES, Source, option
from llgc_repro.tables.table import Table

_LABEL_ARRAYS = LABEL_NAMES | {"y", "gnd"}
_MATLAB_OBJECTS = {"struct", "object", "function", "opaque"}


def read_arrays(data: bytes, source: Source) -> Table:
    """Labels are a column of the features, another array in the file, or a .npy file beside it."""
    path = Path(source.path or "")
    arrays = _load(data, path)
    label_name, labels = _take_labels(arrays, path, source.label)
    features = _choose_features(arrays, source.sheet)
    if labels is not None and features.shape[0] != len(labels):
        if features.shape[1:] != (len(labels),):
            raise InputError(
                f"there are {len(labels):,} labels for {features.shape[0]:,} rows. Give one label "
                "a row, with NaN or '' for none."
            )
        features = features.T  # MATLAB code often keeps one sample in each column
    check_shape(features.shape[0], math.prod(features.shape[1:]), sparse=sparse.issparse(features))
    if sparse.issparse(features):
        if labels is None and source.label:
            raise InputError(
                unknown("array of labels", source.label, arrays)
                + " A sparse matrix takes its labels from an array or a .npy file."
            )
        table = as_table(_checked(features))
    elif features.dtype.names:
        table = as_table(features)
    else:
        table = nameless_columns(features.view(np.uint8) if features.dtype == bool else features)
    if labels is not None:
        table.header.append(label_name)
        table.columns.append(Column.of(labels))
        table.label = label_name
    table.rows = table.rows + 1
    return table


def _load(data: bytes, path: Path) -> dict[str, Any]:
    if ".mat" in map(str.lower, path.suffixes[-2:]):
        return _load_matlab(data)
    with reading("NumPy arrays of numbers or text (objects are never unpickled)"):
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {path.stem: loaded}
        if {"format", "shape", "data"} <= set(loaded):
            others = set(loaded) - {"format", "shape", "data", "indices", "indptr", "row", "col"}
            matrix = sparse.load_npz(io.BytesIO(data))
            return {"X": matrix} | {name: loaded[name] for name in sorted(others - {"_is_array"})}
        return dict(loaded)


def _load_matlab(data: bytes) -> dict[str, Any]:
    """The variables that are arrays. Each is read alone, since SciPy fails on some objects."""
    from scipy.io.matlab import loadmat, matfile_version, varmats_from_mat, whosmat

    arrays = {}
    with reading("a MATLAB file of version 7 or earlier (`save -v7`)"):
        whole = io.BytesIO(data)
        has_objects = matfile_version(whole)[0] == 1  # the format of versions 5 to 7
        parts = [part for _, part in varmats_from_mat(whole)] if has_objects else [whole]
        for part in parts:
            try:
                listed = [entry for entry in whosmat(part) if entry[2] not in _MATLAB_OBJECTS]
            except TypeError:  # a string, table or other object, which has no shape
                continue
            for name, shape, kind in listed:
                check_unpacked(0 if kind == "sparse" else math.prod(shape), len(data))
                if not name.startswith("__"):
                    arrays[name] = _without_cells(loadmat(part, variable_names=[name])[name])
    return arrays


def _without_cells(values: Any) -> Any:
    """A cell array of names, as an array of text."""
    if values.dtype != object:
        return values
    texts = [str(cell.flat[0]) if cell.size else "" for cell in values.flat]
    return np.reshape(texts, values.shape)


def _take_labels(arrays: dict[str, Any], path: Path, label: str | None) -> tuple[str, Any]:
    """The labels' name and values, or None if they are a column of the features."""
    if label and label.lower().endswith(".npy"):
        beside = path.parent / label
        with at(f"its labels, {beside}"):
            name, labels = "label", next(iter(_load(read_bytes(beside), beside).values()))
    elif label in arrays and len(arrays) > 1:
        name, labels = label, arrays.pop(label)
    elif len(arrays) == 1 or (label and label.removeprefix("-").isdecimal()):
        return "", None
    else:
        usual = (name for name in arrays if normalise_name(name) in _LABEL_ARRAYS)
        name = choose("array", label, arrays) if label else next(usual, "")
        if not name:
            return "", None
        labels = arrays.pop(name)
    if math.prod(labels.shape) != max(labels.shape, default=0):
        raise InputError(f"the labels have the shape {labels.shape}. Give one label a row.")
    return name, (labels.toarray() if sparse.issparse(labels) else labels).ravel()


def _choose_features(arrays: dict[str, Any], wanted: str | None) -> Any:
    names = [name for name, values in arrays.items() if sum(n > 1 for n in values.shape) > 1]
    names = [choose("array", wanted, arrays)] if wanted else names or list(arrays)
    names = [name for name in names if normalise_name(name) == "x"] or names
    if len(names) != 1:
        raise InputError(
            f"the features could be any of the arrays {names}. "
            f"Choose one with {option('sheet', 'NAME')}."
        )
    features = arrays[names[0]]
    if features.dtype.kind == "c" or not features.shape or 0 in features.shape:
        raise InputError(
            f"{names[0]!r} has the type {features.dtype} and the shape {features.shape}. "
            "Give rows of real numbers."
        )
    return features


def _checked(matrix: Any) -> sparse.csr_array:
    with reading("a sparse matrix"):
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # a bad index would be followed out of bounds
        checked = sparse.csr_array(matrix, dtype=np.float64)
    checked.sum_duplicates()
    checked.eliminate_zeros()
    bad = np.flatnonzero(~np.isfinite(checked.data))
    if len(bad):
        row = np.searchsorted(checked.indptr, bad[0], side="right")
        raise InputError(
            f"row {row} of the sparse matrix holds {checked.data[bad[0]]}. Put a number there."
        )
    return checked
