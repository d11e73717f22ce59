"""A second reading of a wide table's numbers: each row as one vector, as a text is.

Standardising ruins word counts and principal components, whose sizes say which columns matter. The
labels choose between the two readings, from the odds given here. At odds of 0 the work is saved.
"""

import numpy as np
from scipy import sparse

import llgc_repro.auto.recipe as recipe
from llgc_repro.numerics.matrices import unit_rows
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.features import ColumnGroup, Features


def raw_rows(features: Features) -> ColumnGroup:
    blocks = _numbers(features)
    whole = sparse.hstack(blocks) if any(map(sparse.issparse, blocks)) else np.hstack(blocks)
    return ColumnGroup("", "text", unit_rows(sparse.csr_array(whole)))


def odds_from_sizes(sample: Features) -> float:
    """High for many columns that differ in size, of which none dominates, and hardly correlate."""
    blocks = _numbers(sample)
    if sum(block.shape[1] for block in blocks) <= recipe.RAW_COLUMNS[0]:
        return 0
    numbers = np.hstack(blocks)
    numbers /= np.abs(numbers).max() or 1
    variances = numbers.var(axis=0)
    varying = np.flatnonzero(variances > recipe.NEGLIGIBLE_VARIANCE)
    if len(varying) <= recipe.RAW_COLUMNS[0]:
        return 0
    effective = variances.sum() ** 2 / np.square(variances).sum()
    tested = varying[sample_rows(len(varying), recipe.WEIGHED_COLUMNS)]
    squares = np.corrcoef(numbers[:, tested].T)[np.triu_indices(len(tested), 1)] ** 2
    return (
        recipe.RAW_ODDS
        * _rise(len(varying), recipe.RAW_COLUMNS)
        * _rise(effective, recipe.RAW_EFFECTIVE_COLUMNS)
        * (1 - _rise(effective / len(varying), recipe.RAW_EVENNESS))
        * (1 - _rise(squares.mean() - 1 / len(numbers), recipe.RAW_SQUARED_CORRELATION))
    )


def odds_from_sparsity(matrix: sparse.csr_array, fullest: Integers) -> float:
    """The less of a sparse matrix its fullest columns hold, the more it is like text."""
    held = (matrix[:, fullest].nnz + 1) / (matrix.nnz + 1)
    return held**-recipe.SPARSITY_POWER - 1


def _numbers(features: Features) -> list[Matrix]:
    return [
        group.filled()
        for group in features.groups
        if group.kind == "numbers" and not group.optional
    ]


def _rise(value: float | Floats, span: tuple[float, float]) -> float:
    """From 0 to 1 over `span`, so that no table stands at a cliff."""
    return float(np.interp(value, span, (0, 1)))
