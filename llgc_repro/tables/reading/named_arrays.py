"""Arrays by their names as a table: labels, features, and a graph with its published splits."""

import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.support.arrays import Flags, dense
from llgc_repro.support.errors import InputError, unknown
from llgc_repro.support.settings import choose, normalise_name
from llgc_repro.tables.adjacency import as_pairs, from_matrix, from_positions
from llgc_repro.tables.column import Column
from llgc_repro.tables.reading.unpack import check_shape, reading
from llgc_repro.tables.source import LABEL_NAMES, option
from llgc_repro.tables.table import Table, as_table, nameless_columns

# Arrays are known by these names, as `normalise_name` spells them.
_LABELS = LABEL_NAMES | {"y", "gnd", "node-labels"}
_FEATURES = {"x", "node-features", "attr", "attr-matrix", "attributes", "features"}
_PAIRS = {"edges", "edge-index", "links"}
_PAIRS_WEIGHTS = {"edge-weight", "edge-weights"}
_ADJACENCY = {"adj", "adj-matrix", "adjacency", "network", "graph", "links"}
_PERHAPS_ADJACENCY = {"a", "w"}  # if it has a row and a column for each row
_MASKS = {
    role: {f"{name}-mask", f"{name}-masks"}
    for role, name in {"train": "train", "validation": "val", "test": "test"}.items()
}
NEEDED = _LABELS | _FEATURES | _PAIRS | _ADJACENCY

Arrays = dict[str, Any]


def table_of_arrays(
    arrays: Arrays, label: str | None = None, sheet: str | None = None, size: int | None = None
) -> Table:
    """Takes what it uses out of `arrays`. `sheet` names the features; `size` counts the rows."""
    label_name, labels = _take_labels(arrays, label)
    size = size if labels is None else len(labels)
    chosen = {sheet: arrays.pop(choose("array", sheet, arrays))} if sheet else None
    pairs = _take(arrays, _PAIRS, lambda shape: len(shape) == 2 and 2 in shape)
    graph = _take_adjacency(arrays, size) if pairs is None else pairs

    if graph is None:
        features = _oriented(_take_features(chosen or arrays), size)
        is_whole = sparse.issparse(features) or features.dtype.names
        table = as_table(features) if is_whole else nameless_columns(_without_flags(features))
    else:
        masks = {role: _take(arrays, names) for role, names in _MASKS.items()}
        weights = _take(arrays, _PAIRS_WEIGHTS)
        if chosen or _feature_names(arrays):
            table = as_table(_oriented(_take_features(chosen or arrays), size))
        else:
            size = size or (graph.shape[0] if pairs is None else _rows_named_in(pairs))
            check_shape(size)
            table = Table([], [], np.arange(size))
        if pairs is None:
            table.links, note = from_matrix(_checked(graph), len(table))
        else:
            table.links, note = from_positions(as_pairs(pairs), weights, len(table))
        table.masks, table.notes = _splits(masks, len(table)), [note]
        labels = None if labels is None else _with_gaps(labels)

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


def _take(
    arrays: Arrays, names: Collection[str], fits: Callable[[tuple[int, ...]], bool] = bool
) -> Any:
    """Remove and return the first array that has one of `names`, and a shape that `fits`."""
    for name, values in arrays.items():
        if normalise_name(name) in names and values.shape and fits(values.shape):
            return arrays.pop(name)
    return None


def _take_adjacency(arrays: Arrays, size: int | None) -> Any:
    named = _take(arrays, _ADJACENCY, lambda shape: shape == (shape[0],) * 2)
    if named is not None:
        return named
    return _take(arrays, _PERHAPS_ADJACENCY, lambda shape: shape == (size, size))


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


def _rows_named_in(pairs: np.ndarray) -> int:
    with reading("links between numbered rows"):
        return int(pairs.max()) + 1


def _with_gaps(labels: np.ndarray) -> np.ndarray:
    """In a graph's file -1 stands for no label, unless the classes are -1 and +1."""
    if labels.dtype.kind not in "if" or -1 not in labels or set(np.unique(labels)) == {-1, 1}:
        return labels
    return np.where(labels == -1, np.nan, labels)


def _feature_names(arrays: Arrays) -> list[str]:
    """The matrices, and of those the ones with a usual name. Only such a name suits a vector."""
    matrices = [name for name, values in arrays.items() if sum(n > 1 for n in values.shape) > 1]
    usual = [name for name in arrays if normalise_name(name) in _FEATURES]
    return [name for name in usual if name in matrices] or matrices or usual


def _take_features(arrays: Arrays) -> Any:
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
    return features


def _oriented(features: Any, size: int | None) -> Any:
    if size is not None and features.shape[0] != size:
        if features.shape[1:] != (size,):
            raise InputError(
                f"there are {size:,} labels for {features.shape[0]:,} rows. Give one label "
                "a row, with NaN or '' for none."
            )
        features = features.T  # MATLAB code often keeps one sample in each column
    check_shape(features.shape[0], math.prod(features.shape[1:]), sparse=sparse.issparse(features))
    return _checked(features) if sparse.issparse(features) else features


def _without_flags(features: np.ndarray) -> np.ndarray:
    return features.view(np.uint8) if features.dtype == bool else features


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
