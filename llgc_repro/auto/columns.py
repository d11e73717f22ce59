"""Step 1. A table's numbers and categories, on one scale. No label has a part in it."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.numerics.samples import distinct_rows
from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.features import ColumnGroup, Features

_ROUND_OFF = 1e-14


@dataclass(frozen=True, eq=False)
class NumberScale:
    """Takes a number to the mean of its tamed z-score and its rank, and a gap to the median."""

    unit: float
    knots: Floats
    values: Floats
    median: float
    chance_of_tie: float

    @classmethod
    def fit(cls, column: Floats) -> Self | None:
        """None for a column that does not vary."""
        known = column[~np.isnan(column)]
        unit = np.abs(known).max(initial=0) or 1.0  # so that no square overflows
        if not len(known) or np.ptp(known / unit) <= _ROUND_OFF:
            return None
        median = np.median(known / unit)
        ordered = np.sort(np.where(np.isnan(column), median, column / unit))
        places = np.linspace(0, len(ordered) - 1, recipe.NUMBER_LEVELS).round().astype(int)
        knots = np.unique(ordered[places])
        below = ordered.searchsorted(knots, "left") / len(ordered)
        up_to = ordered.searchsorted(knots, "right") / len(ordered)
        scores = (knots - ordered.mean()) / ordered.std()
        tamed = recipe.TAMED_BEYOND * np.arcsinh(scores / recipe.TAMED_BEYOND)
        ranks = np.sqrt(12) * (below + up_to) / 2  # with the variance of a z-score
        chance_of_tie = np.square(up_to - below).sum()
        # Standardising blows up a column that is nearly always the same, such as a rare flag.
        damping = np.sqrt(min(1, 2 * (1 - chance_of_tie)))
        return cls(unit, knots, damping * (tamed + ranks) / 2, median, chance_of_tie)

    def __call__(self, column: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = column / self.unit
        scaled[np.isnan(scaled)] = self.median
        return np.interp(scaled, self.knots, self.values)


@dataclass(frozen=True, eq=False)
class Category:
    """Numbers its commonest levels from 0. All the others, and any unseen one, share the next."""

    codes: Integers
    shares: Floats

    @classmethod
    def fit(cls, shares: Floats) -> Self:
        common = np.argsort(-shares, kind="stable")[: recipe.CATEGORY_LEVELS]
        codes = np.full(len(shares) + 1, len(common))
        codes[common] = np.arange(len(common))
        return cls(codes, shares[common])

    def one_hot(self, codes: Integers) -> Floats:
        """A column for each row. Two even levels have the variance of a z-score."""
        patterns = np.column_stack([np.eye(len(self.shares)), self.shares])
        return (np.sqrt(2) * patterns).take(codes, axis=1)


class Columns:
    """The varying numbers, then whether each number is missing, then the categories."""

    def __init__(self, sample: Features) -> None:
        owners = [group for group in _of_kind(sample, "numbers") for _ in range(group.width)]
        numbers = _numbers(sample)
        scales = {place: NumberScale.fit(column) for place, column in enumerate(numbers)}
        self.scales = {place: scale for place, scale in scales.items() if scale}
        is_gap = np.isnan(numbers)
        gapped = np.flatnonzero(is_gap.any(axis=1) & ~is_gap.all(axis=1))
        # Numbers that are always missing together, as those of one vector are, are one gap.
        self.gapped = gapped[distinct_rows(is_gap[gapped])[0]]
        categories = _of_kind(sample, "category")
        self.categories = [Category.fit(np.asarray(group.imputed)) for group in categories]

        groups = [*(owners[place] for place in (*self.scales, *self.gapped)), *categories]
        self.names = [group.name for group in groups]
        # A date is several optional columns, which would otherwise outweigh the others.
        siblings = Counter(group.name for group in groups if group.optional)
        self.prior_weights = 1 / np.sqrt([siblings.get(group.name, 1) for group in groups])
        self.level_counts = np.array(
            [0] * len(self.scales)
            + [2] * len(self.gapped)
            + [len(category.shares) + 1 for category in self.categories],
            dtype=int,
        )
        # Gaps and optional columns stay out of the space, where no label could weigh them. So does
        # a category that is also a text.
        texts = {group.name for group in _of_kind(sample, "text")}
        self.placed_numbers = {
            line: scale
            for line, scale in enumerate(self.scales.values())
            if not groups[line].optional
        }
        self.placed_categories = {
            line: category
            for line, category in enumerate(self.categories, len(groups) - len(categories))
            if not (groups[line].optional or self.names[line] in texts) and len(category.shares) > 1
        }

    def values(self, features: Features) -> Floats:
        """Columns × rows: a scaled number, or a level's code."""
        numbers = _numbers(features)
        values = np.empty((len(self.names), len(features)))
        for line, (place, scale) in enumerate(self.scales.items()):
            values[line] = scale(numbers[place])
        first_category = len(self.scales) + len(self.gapped)
        values[len(self.scales) : first_category] = np.isnan(numbers[self.gapped])
        pairs = zip(self.categories, _of_kind(features, "category"), strict=True)
        for line, (category, group) in enumerate(pairs, first_category):
            values[line] = category.codes[group.values]
        return values

    def coordinates(self, values: Floats) -> Floats:
        """Rows × coordinates, for the space."""
        one_hots = [
            category.one_hot(values[line].astype(int))
            for line, category in self.placed_categories.items()
        ]
        numbers = values[list(self.placed_numbers)]
        return (np.vstack([numbers, *one_hots]) if one_hots else numbers).T

    @property
    def discreteness(self) -> Floats:
        """For each coordinate, how far neighbours would agree in it whatever their classes."""
        found = [scale.chance_of_tie**2 for scale in self.placed_numbers.values()]
        for category in self.placed_categories.values():
            found += [1] * len(category.shares)
        return recipe.DISCRETENESS * np.array(found)


def _of_kind(features: Features, kind: str) -> list[ColumnGroup]:
    return [group for group in features.groups if group.kind == kind]


def _numbers(features: Features) -> Floats:
    blocks = [group.values.T for group in _of_kind(features, "numbers")]
    if len(blocks) == 1:
        return blocks[0]
    return np.vstack([np.empty((0, len(features))), *blocks])
