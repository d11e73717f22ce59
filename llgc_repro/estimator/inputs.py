"""The many forms in which people pass labels and gaps."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from llgc_repro.arrays import Floats, Integers
from llgc_repro.errors import InputError
from llgc_repro.tables.encode import Numbers


def known_labels(y: Any, unlabelled: Any) -> tuple[Integers, np.ndarray]:
    """The labelled rows and their labels."""
    # As objects, or NumPy would spell a list's -1 as text and make a column's integers floats.
    mixed = isinstance(y, list | tuple | pd.Series)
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


def without_gaps(features: Floats, fitted: Floats) -> Floats:
    """`features` with each NaN replaced by the median of that column of `fitted`."""
    gapped = np.flatnonzero(np.isnan(features.sum(axis=0)))
    filled = features.copy() if len(gapped) else features
    for column in gapped:
        filled[:, [column]] = Numbers.fit("", fitted[:, column]).transform(features[:, column])
    return filled
