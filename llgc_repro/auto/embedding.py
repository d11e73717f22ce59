"""Steps 1 to 4 in turn: from a table's rows, fitted or new, to all that the kernels need."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.columns import Columns
from llgc_repro.auto.graph import AnchorGraph, Anchors
from llgc_repro.auto.levels import Levels
from llgc_repro.auto.space import Space
from llgc_repro.auto.texts import Topics, is_like_text, raw_rows
from llgc_repro.numerics.blocks import in_blocks
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix, dense
from llgc_repro.support.features import ColumnGroup, Features
from llgc_repro.support.threads import without_blas_threads

_BLOCK_ROWS, _BLOCK_CELLS = 4096, 2**21


@dataclass(frozen=True, eq=False)
class Embedded:
    """Some rows, as the kernels see them."""

    points: Floats
    shares: sparse.csr_array  # in the anchors
    anchor: Integers  # the nearest
    sparseness: Floats
    levels: Integers
    vectors: list[Matrix]  # for each text column
    topics: list[Floats]
    factors: dict[str, Floats] = field(default_factory=dict)  # F, for each kernel exp(FFᵀ - 1)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def coordinates(self) -> Floats:
        return np.column_stack([self.points, self.sparseness])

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
    def fit_transform(self, features: Features) -> tuple[Embedded, AnchorGraph]:
        self.sparse_columns = _fullest_columns(features)
        self.width = sum(_dense_width(group) for group in features.groups) or 1
        sample = self._table(features, sample_rows(len(features), recipe.SAMPLED_ROWS))
        self.columns = Columns(sample)
        values = self.columns.values(sample)
        self.levels = Levels(values, self.columns.level_counts)
        coordinates = self.columns.coordinates(values)
        varies = (coordinates != coordinates[0]).any()
        self.space = Space(coordinates, self.columns.discreteness) if varies else None

        is_cut = any(
            len(kept) < features.groups[at].width for at, kept in self.sparse_columns.items()
        )
        self.reads_raw_rows = is_cut or is_like_text(sample)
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
        self.usual_sparseness = np.log1p(reach / self.usual_reach).mean()
        rows = self._rows(points, nearest, squares, levels, texts, topics)
        return rows, AnchorGraph(self.anchors.graph(nearest, squares), rows.shares.mean(axis=0))

    def transform(self, features: Features) -> Embedded:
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
    ) -> Embedded:
        sparseness = np.log1p(_reach(squares) / self.usual_reach)
        return Embedded(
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
        some = features[rows]
        groups = list(some.groups)
        for place, group in enumerate(groups):
            if group.kind == "numbers":
                columns = self.sparse_columns.get(place, slice(None))
                groups[place] = replace(group, values=dense(group.values[:, columns]))
        return replace(some, groups=tuple(groups))

    def _texts(self, features: Features) -> list[ColumnGroup]:
        texts = [group for group in features.groups if group.kind == "text"]
        if self.reads_raw_rows:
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
