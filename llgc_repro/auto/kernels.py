"""The kernels, of which the covariance of two rows' classes is a weighted sum."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.anchors import AnchorGraph
from llgc_repro.auto.embedding import Embedding, Rows
from llgc_repro.auto.topics import Cosines
from llgc_repro.numerics.blocks import CACHED_CELLS, FULL_SPEED_ROWS, in_blocks
from llgc_repro.numerics.matrices import squared_lengths
from llgc_repro.support.arrays import Floats

# A kernel's name, and the number of its text column or else 0.
Key = tuple[str, int]
NOISE, ADDITIVE, INTERACTIONS = ("noise", 0), ("additive", 0), ("interactions", 0)


@dataclass(frozen=True, eq=False)
class Weights:
    variances: dict[Key, float]
    columns: Floats  # they sum to 1
    manifold_chance: float = 0.0
    gain: float = 0.0  # in log likelihood for each label, part of which is overfitting


class Kernels:
    """Between any rows and the fixed rows `basis`. Most have a mean variance of about 1."""

    def __init__(
        self, embedding: Embedding, graph: AnchorGraph, basis: Rows, weights: Weights
    ) -> None:
        self.basis, self.levels, self.variances = basis, embedding.levels, weights.variances
        self.local_decay = recipe.LOCAL_DECAY / embedding.usual_reach**2
        self.along_graph = {
            name: np.ascontiguousarray((basis.shares @ kernel).T)
            for name, kernel in graph.kernels.items()
        }
        self.cosines = [
            Cosines(vectors, topics.mean)
            for vectors, topics in zip(basis.vectors, embedding.topics, strict=True)
        ]
        self.weigh_columns(weights.columns, self.levels.distances_to(basis.levels))

    def weigh_columns(self, column_weights: Floats, level_distances: Floats) -> None:
        weights = column_weights[self.levels.column_of]
        self.distances = weights[:, None] * level_distances
        self.remoteness = weights * self.levels.remoteness
        self.basis_remoteness = self.remoteness[self.basis.levels].sum(axis=1)

    def of_space(self, rows: Rows) -> Iterator[tuple[Key, Floats]]:
        """The kernels in which no column has a weight of its own. Each is a new array."""
        basis = self.basis
        yield ("offset", 0), np.ones((len(rows), len(basis)))
        for name, kernel in self.along_graph.items():
            yield (name, 0), rows.shares @ kernel
        products = rows.points @ basis.points.T
        squares = (
            squared_lengths(rows.points)[:, None] + squared_lengths(basis.points) - 2 * products
        )
        yield ("linear", 0), products
        yield ("gaussian", 0), np.exp(-squares)
        yield ("local", 0), np.exp(squares * -self.local_decay)
        yield ("sparseness", 0), np.outer(rows.sparseness, basis.sparseness)
        for name, factor in rows.factors.items():
            yield (name, 0), factor @ basis.factors[name].T
        for text, cosines in enumerate(self.cosines):
            yield ("topics", text), rows.topics[text] @ basis.topics[text].T
            yield ("words", text), np.expm1(cosines(rows.vectors[text]).clip(max=2)) / np.expm1(1)

    def of_columns(self, rows: Rows) -> Iterator[tuple[Key, Floats]]:
        """Two functions of d = Σ weight × the distance in one column: -d, centred, and exp(-d)."""
        indicators = self.levels.indicators(rows.levels)
        distances = indicators @ self.distances
        remoteness = indicators @ self.remoteness
        yield ADDITIVE, remoteness[:, None] + self.basis_remoteness - distances
        yield INTERACTIONS, np.exp(distances / -recipe.INTERACTION_RANGE)

    def covariance(
        self, rows: Rows, finish: Callable[[Floats, Rows], np.ndarray] | None = None
    ) -> np.ndarray:
        """Rows × basis, or what `finish` makes of each block of it and that block's rows."""

        def work(block: slice) -> np.ndarray:
            some = rows[block]
            total = np.zeros((len(some), len(self.basis)))
            for kernels in (self.of_space(some), self.of_columns(some)):
                for key, kernel in kernels:
                    kernel *= self.variances[key]
                    total += kernel
            return finish(total, some) if finish else total

        block_rows = max(FULL_SPEED_ROWS, 2 * CACHED_CELLS // max(len(self.basis), 16))
        return np.concatenate(in_blocks("Comparing rows", work, len(rows), block_rows))
