"""From a table's rows, fitted or new, to all that the kernels need of them."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.anchors import AnchorGraph, Anchors
from llgc_repro.auto.columns import Columns
from llgc_repro.auto.levels import Levels
from llgc_repro.auto.raw_rows import odds_from_sizes, odds_from_sparsity, raw_rows
from llgc_repro.auto.space import Space
from llgc_repro.auto.topics import Topics
from llgc_repro.numerics.blocks import in_blocks
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix, dense
from llgc_repro.support.features import ColumnGroup, Features
from llgc_repro.support.threads import without_blas_threads

_BLOCK_ROWS, _BLOCK_CELLS = 4096, 2**21


@dataclass(frozen=True, eq=False)
class Rows:
    points: Floats
    shares: sparse.csr_array  # in the anchors
    anchor: Integers  # the nearest
    sparseness: Floats
    levels: Integers
    vectors: list[Matrix]  # for each text column
    topics: list[Floats]
    factors: dict[str, Floats] = field(default_factory=dict)  # F, for each further kernel FFᵀ

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Integers | slice) -> Self:
        return type(self)(
            self.points[rows],
            self.shares[rows],
            self.anchor[rows],
            self.sparseness[rows],
            self.levels[rows],
            [each[rows] for each in self.vectors],
            [each[rows] for each in self.topics],
            {name: each[rows] for name, each in self.factors.items()},
        )


class Embedding:
    """Its size does not grow with the rows, so a new row costs the same in any table."""

    @without_blas_threads()
    def fit_transform(self, features: Features) -> tuple[Rows, AnchorGraph]:
        self.hypotheses: list[tuple[dict[str, float], float]] = []
        self.sparse_columns = _fullest_columns(features)
        self.width = sum(_dense_width(group) for group in features.groups) or 1
        affordable = max(recipe.SAMPLED_CELLS // self.width, recipe.FEWEST_SAMPLED_ROWS)
        count = min(recipe.SAMPLED_ROWS, affordable)
        sample = self._table(features, sample_rows(len(features), count))
        self.columns = Columns(sample)
        values = self.columns.values(sample)
        self.levels = Levels(values, self.columns.level_counts)
        coordinates = self.columns.coordinates(values)
        varies = (coordinates != coordinates[0]).any()
        self.space = Space(coordinates, self.columns.discreteness) if varies else None

        raw_odds = [odds_from_sizes(sample)] + [
            odds_from_sparsity(features.groups[place].values, columns)
            for place, columns in self.sparse_columns.items()
        ]
        self.raw_odds = max(raw_odds)
        self.text_odds = (
            _text_odds(features, self.raw_odds) if self.space else recipe.TEXT_ALONE_ODDS
        )
        texts = self._texts(features)
        self.texts = [replace(text, values=None) for text in texts]
        self.topics = [Topics() for _ in texts]
        topics = [
            each.fit_transform(text.values) for each, text in zip(self.topics, texts, strict=True)
        ]
        points, levels = self._points_and_levels(features, topics)

        self.anchors = Anchors(points)
        nearest, squares = self.anchors.nearest(points)
        reach = _reach(squares)
        self.usual_reach = reach.mean() or 1
        self.usual_sparseness = np.log(reach / self.usual_reach + recipe.LEAST_REACH).mean()
        rows = self._rows(points, nearest, squares, levels, texts, topics)
        return rows, AnchorGraph(self.anchors.graph(nearest, squares), rows.shares.mean(axis=0))

    def transform(self, features: Features) -> Rows:
        texts = self._texts(features)
        topics = [
            each.transform(text.values) for each, text in zip(self.topics, texts, strict=True)
        ]
        points, levels = self._points_and_levels(features, topics)
        nearest, squares = self.anchors.nearest(points)
        return self._rows(points, nearest, squares, levels, texts, topics)

    def _points_and_levels(
        self, features: Features, topics: list[Floats]
    ) -> tuple[Floats, Integers]:
        def place(rows: slice) -> tuple[Floats, Integers]:
            values = self.columns.values(self._table(features, rows))
            if self.space:
                points = self.space(self.columns.coordinates(values))
            else:
                points = topics[0][rows] if topics else np.zeros((values.shape[1], 1))
            return points, self.levels(values)

        block = max(1, min(_BLOCK_ROWS, _BLOCK_CELLS // self.width))
        points, levels = zip(
            *in_blocks("Scaling columns", place, len(features), block), strict=True
        )
        return np.concatenate(points), np.ascontiguousarray(np.concatenate(levels))

    def _rows(
        self,
        points: Floats,
        nearest: Integers,
        squares: Floats,
        levels: Integers,
        texts: list[ColumnGroup],
        topics: list[Floats],
    ) -> Rows:
        sparseness = np.log(_reach(squares) / self.usual_reach + recipe.LEAST_REACH)
        return Rows(
            points=points,
            shares=self.anchors.shares(nearest, squares),
            anchor=nearest[:, 0].copy(),
            sparseness=sparseness - self.usual_sparseness,
            levels=levels,
            vectors=[text.values for text in texts],
            topics=topics,
        )

    def _table(self, features: Features, rows: Integers | slice) -> Features:
        """Some rows, with a sparse matrix cut down to its fullest columns and made dense."""
        groups = list(features[rows].groups)
        for place, group in enumerate(groups):
            if group.kind == "numbers":
                columns = self.sparse_columns.get(place, slice(None))
                groups[place] = replace(group, values=dense(group.values[:, columns]))
        return Features(tuple(groups))

    def _texts(self, features: Features) -> list[ColumnGroup]:
        texts = [group for group in features.groups if group.kind == "text"]
        if self.raw_odds:
            texts.append(raw_rows(features))
        return sorted(texts, key=lambda text: text.optional)


def _reach(squares: Floats) -> Floats:
    """The mean distance to the near anchors, of which the first may be the point itself."""
    return np.sqrt(squares[:, 1:]).sum(axis=1) / max(squares.shape[1] - 1, 1)


def _dense_width(group: ColumnGroup) -> int:
    if group.kind == "numbers" and isinstance(group.values, np.ndarray):
        return group.width
    return min(group.width, recipe.WEIGHED_COLUMNS)


def _fullest_columns(features: Features) -> dict[int, Integers]:
    """For each group that is a sparse matrix of numbers, the columns with the fewest zeros."""
    fullest: dict[int, Integers] = {}
    for place, group in enumerate(features.groups):
        if group.kind == "numbers" and sparse.issparse(group.values):
            filled = np.bincount(group.values.indices, minlength=group.width)
            fullest[place] = np.argsort(-filled, kind="stable")[: recipe.WEIGHED_COLUMNS]
    return fullest


def _text_odds(features: Features, raw_odds: float) -> float:
    """The odds, before any label, that the classes follow the text and not the other columns."""
    odds = [
        recipe.OPTIONAL_TEXT_ODDS if group.optional else recipe.TEXT_ODDS
        for group in features.groups
        if group.kind == "text"
    ]
    return max([raw_odds, *odds])
