"""NumPy's and MATLAB's files of labels, features, links and splits. Nothing is unpickled."""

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
from llgc_repro.tables.column import Column
from llgc_repro.tables.reading.unpack import check_shape, check_unpacked, read_bytes, reading
from llgc_repro.tables.source import LABEL_NAMES, Source, option
from llgc_repro.tables.table import Table, as_table, listed, nameless_columns

# Arrays are known by these names, as `normalise_name` spells them.
_LABELS = LABEL_NAMES | {"y", "gnd", "node-labels"}
_FEATURES = {"x", "node-features", "attr", "attr-matrix", "attributes", "features"}
_PAIRS, _WEIGHTS = {"edges", "edge-index", "links"}, {"edge-weight", "edge-weights"}
_ADJACENCY = {"adj", "adj-matrix", "adjacency", "network", "graph", "links"}
_PERHAPS_ADJACENCY = {"a", "w"}  # if it has a row and a column for each label
_MASKS = {"train": "train", "validation": "val", "test": "test"}
_CSR_PARTS = ("data", "indices", "indptr", "shape")
_MATLAB_OBJECTS = {"struct", "object", "function", "opaque"}

Arrays = dict[str, Any]


def read_arrays(data: bytes, source: Source) -> Table:
    """Labels are a column of the features, another array in the file, or a .npy file beside it."""
    path, label = Path(source.path or ""), source.label
    is_matlab = ".mat" in map(str.lower, path.suffixes[-2:])
    arrays, unread = _load_matlab(data) if is_matlab else _load_numpy(data)
    if label and label.lower().endswith(".npy"):
        beside, label = path.parent / label, "label"
        with at(f"its labels, {beside}"):
            arrays[label] = _load_numpy(read_bytes(beside))[0].popitem()[1]
    table = table_of_arrays(arrays, label, source.sheet)
    if unused := [*arrays, *unread]:
        table.notes.append(f"Not used, of the file's arrays: {listed(unused)}.")
    table.rows = table.rows + 1
    return table


def table_of_arrays(
    arrays: Arrays, label: str | None = None, sheet: str | None = None, size: int | None = None
) -> Table:
    """Takes what it uses out of `arrays`. `sheet` names the features; `size` counts the rows."""
    label_name, labels = _take_labels(arrays, label)
    size = size if labels is None else len(labels)
    chosen = {sheet: arrays.pop(choose("array", sheet, arrays))} if sheet else None
    links = _take_links(arrays, size)
    if links is None:
        features = _take_features(chosen or arrays, size)
        is_whole = sparse.issparse(features) or features.dtype.names
        table = as_table(features) if is_whole else nameless_columns(features)
    else:
        masks = {role: _take(arrays, {f"{at}-mask", f"{at}-masks"}) for role, at in _MASKS.items()}
        if chosen or _feature_names(arrays):
            table = as_table(_take_features(chosen or arrays, size))
        else:
            with reading("links between numbered rows"):
                if not size:
                    size = links.shape[0] if sparse.issparse(links) else links[:, :2].max() + 1
                check_shape(size)
            table = Table([], [], np.arange(int(size)))
        table.links, table.masks = links, _splits(masks, len(table))
        # In a graph's file -1 stands for no label, unless the classes are -1 and +1.
        if labels is not None and -1 in labels and set(np.unique(labels)) != {-1, 1}:
            labels = np.where(labels == -1, np.nan, labels)

    if labels is not None:
        table.header.append(label_name)
        table.columns.append(Column.of(labels))
        table.label = label_name
    elif label and not table.columns:
        raise InputError(
            unknown("array of labels", label, arrays)
            + " A sparse matrix or a graph takes its labels from an array or a .npy file."
        )
    return table


def _load_numpy(data: bytes) -> tuple[Arrays, list[str]]:
    """The arrays, and the names of the objects, which stay unread."""
    with reading("NumPy arrays of numbers or text (objects are never unpickled)"):
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"X": loaded}, []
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
                    values = loadmat(part, variable_names=[name])[name]
                    arrays[name] = _texts_of_cells(values) if kind == "cell" else values
    return arrays, unread


def _texts_of_cells(cells: np.ndarray) -> np.ndarray:
    return np.reshape([str(cell.flat[0]) if cell.size else "" for cell in cells.flat], cells.shape)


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
    usual = [name for name in arrays if normalise_name(name) in _LABELS]
    if len(arrays) == 1 or is_column or not (label or usual):
        return "", None
    name = label or usual[0]
    name = name if name in arrays else choose("array", name, arrays)
    labels = arrays.pop(name)
    if math.prod(labels.shape) != max(labels.shape, default=0):
        raise InputError(f"the labels have the shape {labels.shape}. Give one label a row.")
    return name, dense(labels).ravel()


def _take_links(arrays: Arrays, size: int | None) -> Any:
    """A row for each link, with its weight if it has one; or a sparse matrix; or None."""
    pairs = _take(arrays, _PAIRS, lambda shape: len(shape) == 2 and 2 in shape)
    if pairs is not None:
        pairs, weights = pairs if pairs.shape[1] == 2 else pairs.T, _take(arrays, _WEIGHTS)
        with reading("links, with a weight for each"):
            return pairs if weights is None else np.column_stack([pairs, weights.ravel()])
    matrix = _take(arrays, _ADJACENCY, lambda shape: shape == (shape[0],) * 2)
    if matrix is None:
        matrix = _take(arrays, _PERHAPS_ADJACENCY, lambda shape: shape == (size, size))
    return None if matrix is None else _checked(matrix)


def _feature_names(arrays: Arrays) -> list[str]:
    """The matrices, and of those the ones with a usual name. Only such a name suits a vector."""
    matrices = [name for name, values in arrays.items() if sum(n > 1 for n in values.shape) > 1]
    usual = [name for name in arrays if normalise_name(name) in _FEATURES]
    return [name for name in usual if name in matrices] or matrices or usual


def _take_features(arrays: Arrays, size: int | None) -> Any:
    names = _feature_names(arrays) or list(arrays)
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
    if size not in (None, features.shape[0]):
        if features.shape[1:] != (size,):
            raise InputError(
                f"there are {size:,} labels for {features.shape[0]:,} rows. Give one label "
                "a row, with NaN or '' for none."
            )
        features = features.T  # MATLAB code often keeps one sample in each column
    check_shape(features.shape[0], math.prod(features.shape[1:]), sparse=sparse.issparse(features))
    if sparse.issparse(features):
        return _checked(features)
    return features.view(np.uint8) if features.dtype == bool else features


def _splits(masks: Arrays, size: int) -> dict[str, Flags] | None:
    """Each mask as splits × rows. One that is missing holds no row; a single one serves all."""
    if masks["train"] is None:
        return None
    splits: dict[str, Flags] = {}
    for role, given in masks.items():
        mask = np.atleast_2d(np.zeros(size) if given is None else given) != 0
        mask = mask if mask.shape[1] == size else mask.T
        shape = len(splits.get("train", mask)), size
        if mask.shape not in (shape, (1, size)):
            raise InputError(
                f"the {role} mask has the shape {given.shape}. Give it a flag for each of the "
                f"{size:,} rows, in each split."
            )
        splits[role] = np.broadcast_to(mask, shape)
    return splits


def _checked(matrix: Any) -> sparse.csr_array:
    with reading("a sparse matrix"):
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # a bad index would be followed out of bounds
        checked = sparse.csr_array(matrix, dtype=np.float64)
    checked.sum_duplicates()
    checked.eliminate_zeros()
    for bad in np.flatnonzero(~np.isfinite(checked.data))[:1]:
        row = np.searchsorted(checked.indptr, bad, side="right")
        raise InputError(f"row {row} of the matrix holds {checked.data[bad]}. Put a number there.")
    return checked
