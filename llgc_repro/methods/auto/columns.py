"""From a table's columns to a few dense coordinates of comparable size."""

import numpy as np

from llgc_repro.arrays import Floats, Integers, Matrix, dense
from llgc_repro.methods.auto.categories import category_levels
from llgc_repro.numerics.matrices import squared_lengths, unit_rows
from llgc_repro.numerics.principal_axes import MOST_COORDINATES, main_axes
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.tables.scaling import Scaler

FEWEST_PIXELS = 50
FEWEST_COMPONENTS = 10
# Among columns of one unit, no range may be further than this factor from the median.
RANGE_LIMIT = 3
# Quartiles of the ranges this far apart show that there is no one unit, so all get one range.
MIXED_UNITS = 5
RANK_KNOTS = 256
MOST_ENCODED_COLUMNS = 400
SUBSPACE_CELLS = 4_000_000


def fit_columns(features: Matrix, rank_weight: float) -> "OwnUnits | SharedUnit":
    """Scale each column apart, unless their sizes look meaningful."""
    ranges = Scaler.fit(features, "minmax").spread
    assert ranges is not None
    columns = np.flatnonzero(np.isfinite(ranges))
    varying, levels = ranges[columns], category_levels(features)
    has_categories = (levels[columns] > 1).any() and len(levels) <= MOST_ENCODED_COLUMNS
    if has_categories and np.sum(1 / levels) <= MOST_COORDINATES:
        return OwnUnits(features, columns, rank_weight, levels)
    if _are_components(features, ranges):
        return SharedUnit(features, np.where(np.isfinite(ranges), varying.max(), np.inf))
    if len(varying) > MOST_COORDINATES or _are_pixels(varying):
        low, typical, high = np.quantile(varying, [0.25, 0.5, 0.75])
        limit = 1 if high > MIXED_UNITS * low else RANGE_LIMIT
        kept = np.clip(ranges / typical, 1 / limit, limit)
        return SharedUnit(features, ranges / kept)
    return OwnUnits(features, columns, rank_weight, levels)


def _are_components(features: Matrix, ranges: Floats) -> bool:
    """Whether the columns are like principal components: shrinking gently, and uncorrelated."""
    varying = np.flatnonzero(np.isfinite(ranges))
    if len(varying) < FEWEST_COMPONENTS:
        return False
    columns = varying[sample_rows(len(varying), 200)]
    sizes, (earlier, later) = ranges[columns], np.triu_indices(len(columns), 1)
    if np.mean(sizes[earlier] > sizes[later]) < 0.85 or np.median(sizes) < sizes[0] / 30:
        return False
    sample = dense(features[sample_rows(features.shape[0], 2000)][:, columns])
    scores = dense(Scaler.fit(sample, "zscore").transform(sample))
    correlations = (scores.T @ scores)[earlier, later] / len(sample)
    return bool(np.abs(correlations).mean() < 1.5 / np.sqrt(len(sample)))  # chance gives 0.8


def _are_pixels(ranges: Floats) -> bool:
    """Whether there are many columns and most have the very same range."""
    return len(ranges) >= FEWEST_PIXELS and np.mean(ranges == np.median(ranges)) > 0.5


class OwnUnits:
    """Measurements: each becomes its z-score plus its rank, which tames skew and outliers."""

    def __init__(
        self, features: Matrix, varying: Integers, rank_weight: float, levels: Integers
    ) -> None:
        self.varying = varying if len(varying) else np.array([0])
        # A category counts as one column however many levels it has, or it would drown the rest.
        self.weights = np.maximum(levels[self.varying] - 1, 1) ** -0.5
        table = dense(features[:, self.varying])
        self.scaler = Scaler.fit(table, "zscore")
        self.curves = []
        for column in self.scaler.transform(table).T:
            values = np.sort(column)
            knots = np.unique(values[np.linspace(0, len(values) - 1, RANK_KNOTS).astype(int)])
            ranks = (values.searchsorted(knots, "left") + values.searchsorted(knots, "right")) / 2
            # Ranks are uniform, so √12 gives them the variance of a z-score.
            self.curves.append((knots, rank_weight * np.sqrt(12) * ranks / len(values)))

    def transform(self, features: Matrix) -> Floats:
        scaled = dense(self.scaler.transform(dense(features[:, self.varying])))
        for column, (knots, ranks) in zip(scaled.T, self.curves, strict=True):
            column += np.interp(column, knots, ranks)
        scaled *= self.weights
        return scaled


class SharedUnit:
    """Pixels, embeddings and word counts: sizes are kept, and many columns are projected to few.

    Sparse features are only ever multiplied, so they are never made dense.
    """

    def __init__(self, features: Matrix, divisors: Floats) -> None:
        self.varying = np.flatnonzero(np.isfinite(divisors))
        factors = 1 / divisors[self.varying, None]
        sample = features
        if isinstance(features, np.ndarray):
            sample = features[sample_rows(len(features), max(2000, SUBSPACE_CELLS // len(factors)))]
        is_wide = len(factors) > MOST_COORDINATES
        axes = main_axes(self._varying(sample), factors) if is_wide else np.eye(len(factors))
        self.projection = factors * axes
        # Rows of one length are meant to be compared by angle, and projecting shortens some more.
        lengths = squared_lengths(sample / abs(sample).max())
        self.by_angle = is_wide and np.allclose(lengths[lengths > 0] / lengths.max(), 1, atol=1e-3)

    def transform(self, features: Matrix) -> Floats:
        projected = self._varying(features) @ self.projection
        return dense(unit_rows(projected)) if self.by_angle else projected

    def _varying(self, features: Matrix) -> Matrix:
        return features if len(self.varying) == features.shape[1] else features[:, self.varying]
