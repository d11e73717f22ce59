"""For step 5: each column as a few levels, so that a weighted distance is one sparse product."""

import numpy as np
from scipy import sparse

import llgc_repro.auto.recipe as recipe
from llgc_repro.support.arrays import Floats, Integers

_CODES = recipe.CATEGORY_LEVELS + 1


class Levels:
    """The levels of all columns are numbered in one run.

    Two levels of a category are 1 apart. A number is cut into even steps, and two of those are half
    their difference apart, which is about as much.
    """

    def __init__(self, sample: Floats, level_counts: Integers) -> None:
        """`sample` is columns × rows. A column of numbers has a level count of 0."""
        is_number = level_counts == 0
        self.lows = np.where(is_number, sample.min(axis=1), 0)[:, None]
        self.steps = np.where(is_number, np.ptp(sample, axis=1) / (recipe.NUMBER_LEVELS - 1), 1)
        self.steps = self.steps[:, None]
        counts = [np.bincount(codes, minlength=_CODES) for codes in self._codes(sample)]
        shares = np.reshape(counts, (-1, _CODES)) / sample.shape[1]

        # Of very many columns, those whose rows differ most often.
        chance_of_tie = np.square(shares).sum(axis=1).round(9)
        self.columns = np.sort(np.argsort(chance_of_tie, kind="stable")[: recipe.WEIGHED_COLUMNS])
        self.lows, self.steps = self.lows[self.columns], self.steps[self.columns]
        shares, is_number = shares[self.columns], is_number[self.columns]

        exists = (shares > 0) | (np.arange(_CODES) < level_counts[self.columns, None])
        # A step that the sample lacks falls to the one below it.
        self.level_of = (exists.cumsum() - 1).reshape(exists.shape).astype(np.int32)
        self.column_of, codes = np.nonzero(exists)
        self.positions = codes * np.where(is_number, self.steps[:, 0] / 2, 1)[self.column_of]
        self.caps = np.where(is_number, np.inf, 1)[self.column_of, None]

        # From these the additive kernel is centred: each level's and each column's mean distance.
        self.remoteness = np.empty(len(codes))
        self.spreads = np.empty(len(self.columns))
        for column, own in enumerate(exists):
            levels, share = self.level_of[column, own], shares[column, own]
            gaps = np.abs(self.positions[levels, None] - self.positions[levels])
            mean_distances = np.minimum(gaps, self.caps[levels]) @ share
            self.spreads[column] = mean_distances @ share
            self.remoteness[levels] = mean_distances - self.spreads[column] / 2

    def __call__(self, values: Floats) -> Integers:
        """Rows × columns: each cell's level."""
        codes = self._codes(values[self.columns])
        return np.take_along_axis(self.level_of, codes, axis=1).T

    def indicators(self, levels: Integers) -> sparse.csr_array:
        """Rows × levels, with a 1 for each cell."""
        rows, columns = levels.shape
        cells = np.ones(levels.size), levels.ravel(), np.arange(rows + 1, dtype=np.int32) * columns
        return sparse.csr_array(cells, shape=(rows, len(self.positions)))

    def distances_to(self, levels: Integers) -> Floats:
        """Levels × rows: how far each level is from the row's own in the same column."""
        distances = self.positions[levels.T][self.column_of]
        distances -= self.positions[:, None]
        return np.minimum(np.abs(distances, out=distances), self.caps, out=distances)

    def _codes(self, values: Floats) -> Integers:
        # Just off a half, where evenly spaced values would leave the choice to round-off.
        return ((values - self.lows) / self.steps + 0.4999).astype(np.intp)
