"""The many forms in which people pass rows and labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from llgc_repro.support.arrays import Integers
from llgc_repro.support.errors import InputError


def known_labels(y: Any, unlabelled: Any) -> tuple[Integers, np.ndarray]:
    """The labelled rows and their labels."""
    # As objects, or NumPy would spell a list's -1 as text and make a column's integers floats.
    mixed = isinstance(y, list | tuple) or hasattr(y, "to_list")
    y = y.to_list() if hasattr(y, "to_list") else y
    given = column_or_1d(np.asarray(y, object if mixed else None), warn=True)
    rows = np.flatnonzero(~pd.isna(given))
    chosen = () if unlabelled is None else (unlabelled, str(unlabelled))
    for marker in (*chosen, "", "?"):
        rows = rows[given[rows] != marker]
    known = given[rows]
    if known.dtype == object and not any(isinstance(label, str) for label in known):
        known = np.array(known.tolist())
    if known.dtype == object and not all(isinstance(label, str) for label in known):
        raise InputError("y mixes text and numbers as classes. Use one kind, or `unlabelled=`.")
    kind = type_of_target(known, input_name="y") if len(known) else "binary"
    if kind not in ("binary", "multiclass"):
        raise InputError(f"Unknown label type: {kind}. y must hold classes, not measurements.")
    return rows, known


def is_table(X: Any) -> bool:
    """Whether X has columns of their own kinds, and is not just a matrix of numbers."""
    if hasattr(X, "columns") or hasattr(X, "to_frame"):
        return True
    if isinstance(X, list | tuple):
        X = np.asarray(X, dtype=object)
    if not isinstance(X, np.ndarray):
        return False
    if X.dtype == object:
        return any(isinstance(cell, str) for cell in X.flat)
    return X.dtype.kind in "USV"
