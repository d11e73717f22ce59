"""NumPy and MATLAB arrays, dense or sparse, and the graphs among them. Nothing is unpickled."""

import io
import math
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io.matlab import loadmat, matfile_version, varmats_from_mat, whosmat

from llgc_repro.support.arrays import Flags, dense
from llgc_repro.support.errors import InputError, at, unknown
from llgc_repro.support.settings import choose, normalise_name
from llgc_repro.tables.adjacency import from_matrix, from_positions
from llgc_repro.tables.column import Column
from llgc_repro.tables.frames import as_table, nameless_columns
from llgc_repro.tables.reading.unpack import check_shape, check_unpacked, read_bytes, reading
from llgc_repro.tables.source import LABEL_NAMES, Source, option
from llgc_repro.tables.table import Table, listed

# Arrays are known by these names, as `normalise_name` spells them.
_LABELS = LABEL_NAMES | {"y", "gnd", "node-labels"}
_FEATURES = {"x", "node-features", "attr", "attr-matrix", "attributes", "features"}
_PAIRS = {"edges", "edge-index", "links"}
_PAIRS_WEIGHTS = {"edge-weight", "edge-weights"}
_ADJACENCY = {"adj", "adj-matrix", "adjacency", "network", "graph", "links", "a", "w"}
_MASKS = {
    role: {f"{name}-mask", f"{name}-masks"}
    for role, name in {"train": "train", "validation": "val", "test": "test"}.items()
}
_CSR_PARTS = ("data", "indices", "indptr", "shape")
_MATLAB_OBJECTS = {"struct", "object", "function", "opaque"}

Arrays = dict[str, Any]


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


def table_of_arrays(
    arrays: Arrays, label: str | None = None, sheet: str | None = None, size: int | None = None
) -> Table:
    """Takes the labels, links, masks and features out of `arrays`, and leaves the rest."""
    label_name, labels = _take_labels(arrays, label)
    size = size if labels is None else len(labels)
    chosen = {sheet: arrays.pop(choose("array", sheet, arrays))} if sheet else {}
    pairs = _take(arrays, _PAIRS, lambda shape: len(shape) == 2 and 2 in shape)
    adjacency = None
    if pairs is None:
        adjacency = _take(arrays, _ADJACENCY, lambda shape: shape == (size or shape[0],) * 2)
    is_graph = pairs is not None or adjacency is not None
    weights = None if pairs is None else _take(arrays, _PAIRS_WEIGHTS)
    masks = {role: _take(arrays, names) for role, names in _MASKS.items() if is_graph}

    features = _take_features(chosen or arrays, required=not is_graph or bool(chosen))
    if features is not None:
        table = _table_of(features, size, in_columns=not is_graph)
    else:
        size = size or (int(pairs.max()) + 1 if adjacency is None else adjacency.shape[0])
        check_shape(size)
        table = Table([], [], np.arange(size))
    if table.matrix is not None and labels is None and label:
        raise InputError(
            unknown("array of labels", label, arrays)
            + " A sparse matrix or a graph takes its labels from an array or a .npy file."
        )
    if is_graph:
        if adjacency is None:
            pairs = pairs.T if len(pairs) == 2 else pairs  # as `edge_index` is laid out
            table.links, note = from_positions(pairs, weights, len(table))
        else:
            table.links, note = from_matrix(_checked(adjacency), len(table))
        table.notes.append(note)
        table.masks = _splits(masks, len(table))
    if labels is not None:
        if is_graph and labels.dtype.kind in "if" and _marks_no_label(labels):
            labels = np.where(labels == -1, np.nan, labels)
        table.header.append(label_name)
        table.columns.append(Column.of(labels))
        table.label = label_name
    return table


def _marks_no_label(labels: np.ndarray) -> bool:
    """Whether -1 stands for no label, as it does unless the classes are -1 and +1."""
    return set(np.unique(labels)) != {-1, 1}


def _load(data: bytes, path: Path) -> tuple[Arrays, list[str]]:
    """The arrays, and the names of the objects, which stay unread."""
    if ".mat" in map(str.lower, path.suffixes[-2:]):
        return _load_matlab(data)
    with reading("NumPy arrays of numbers or text (objects are never unpickled)"):
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {path.stem: loaded}, []
        arrays, unread = {}, []
        for name in loaded:
            try:
                arrays[name] = loaded[name]
            except ValueError:  # a pickle
                if normalise_name(name) in _LABELS | _FEATURES | _PAIRS | _ADJACENCY:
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


def _take(
    arrays: Arrays, names: Collection[str], fits: Callable[[tuple[int, ...]], bool] = bool
) -> Any:
    """Remove and return the first array that has one of `names`, and a shape that `fits`."""
    for name, values in arrays.items():
        if normalise_name(name) in names and values.shape and fits(values.shape):
            return arrays.pop(name)
    return None


def _take_labels(arrays: Arrays, label: str | None) -> tuple[str, Any]:
    """The labels' name and values, or None if they are a column of the features."""
    is_column = label and label not in arrays and label.removeprefix("-").isdecimal()
    if len(arrays) == 1 or is_column:
        return "", None
    usual = (name for name in arrays if normalise_name(name) in _LABELS)
    name = (
        label if label in arrays else choose("array", label, arrays) if label else next(usual, "")
    )
    if not name:
        return "", None
    labels = arrays.pop(name)
    if math.prod(labels.shape) != max(labels.shape, default=0):
        raise InputError(f"the labels have the shape {labels.shape}. Give one label a row.")
    return name, dense(labels).ravel()


def _take_features(arrays: Arrays, *, required: bool) -> Any:
    names = [name for name, values in arrays.items() if sum(n > 1 for n in values.shape) > 1]
    usual = [name for name in arrays if normalise_name(name) in _FEATURES]
    if not required and not names and not usual:
        return None
    names = [name for name in usual if name in names] or names or usual or list(arrays)
    if len(names) != 1:
        raise InputError(
            f"the features could be any of the arrays {names}. "
            f"Choose one with {option('sheet', 'NAME')}."
        )
    features = arrays.pop(names[0])
    if features.dtype.kind == "c" or not features.shape or 0 in features.shape:
        raise InputError(
            f"{names[0]!r} has the type {features.dtype} and the shape {features.shape}. "
            "Give rows of real numbers."
        )
    return features


def _table_of(features: Any, size: int | None, *, in_columns: bool) -> Table:
    if size is not None and features.shape[0] != size:
        if features.shape[1:] != (size,):
            raise InputError(
                f"there are {size:,} labels for {features.shape[0]:,} rows. Give one label "
                "a row, with NaN or '' for none."
            )
        features = features.T  # MATLAB code often keeps one sample in each column
    check_shape(features.shape[0], math.prod(features.shape[1:]), sparse=sparse.issparse(features))
    if sparse.issparse(features):
        return as_table(_checked(features))
    if features.dtype.names or not in_columns:
        return as_table(features)
    return nameless_columns(features.view(np.uint8) if features.dtype == bool else features)


def _splits(masks: Arrays, size: int) -> dict[str, Flags] | None:
    """Each mask as splits × rows. One that is missing holds no row; a single one serves all."""
    if masks["train"] is None:
        return None
    by_rows = {}
    for role, mask in masks.items():
        mask = np.atleast_2d(np.zeros(size) if mask is None else mask) != 0
        by_rows[role] = mask if mask.shape[1] == size else mask.T
    shape = len(by_rows["train"]), size
    for role, mask in by_rows.items():
        if mask.shape not in (shape, (1, size)):
            raise InputError(
                f"the {role} mask has the shape {mask.shape}. Give it a flag for each of the "
                f"{size:,} rows, in each split."
            )
    return {role: np.broadcast_to(mask, shape) for role, mask in by_rows.items()}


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
