"""Find the runs of 0/1 columns that each encode one category, so that each can count once."""

import numpy as np

from llgc_repro.arrays import Integers, Matrix
from llgc_repro.numerics.samples import sample_rows

FEWEST_LEVELS = 3


def category_levels(features: Matrix) -> Integers:
    """For each column, the length of the run it is in whose every row has a single 1; else 1."""
    levels = np.ones(features.shape[1], dtype=int)
    if not isinstance(features, np.ndarray):
        return levels
    sample = features[sample_rows(len(features), 200)]
    start, is_covered = 0, np.zeros(len(features), dtype=bool)
    for column, is_binary in enumerate(((sample == 0) | (sample == 1)).all(axis=0)):
        if not is_binary:
            start = column + 1
            continue
        is_set = features[:, column] == 1
        if column == start:
            is_covered[:] = False
        while (is_covered & is_set).any():  # the run cannot have begun that early
            is_covered &= features[:, start] != 1
            start += 1
        is_covered |= is_set
        if is_covered.all():
            if column + 1 - start >= FEWEST_LEVELS:
                levels[start : column + 1] = column + 1 - start
            start = column + 1
    return levels
