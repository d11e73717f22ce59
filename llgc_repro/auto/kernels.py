"""Step 5. The covariance of two rows' classes is a weighted sum of kernels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.embedding import Embedded, Embedding
from llgc_repro.auto.graph import AnchorGraph
from llgc_repro.auto.texts import Cosines
from llgc_repro.numerics.blocks import CACHED_CELLS, FULL_SPEED_ROWS, in_blocks
from llgc_repro.numerics.matrices import squared_lengths
from llgc_repro.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Weights:
    variances: dict[str, float]  # by kernel, as multiples of the noise's
    columns: Floats  # they sum to 1

    def times(self, factors: dict[str, float]) -> "Weights":
        """With some kernels' variances multiplied. A kernel of texts stands for every text's."""
        variances = {
            name: variance * factors.get(name.split()[0], 1)
            for name, variance in self.variances.items()
        }
        return Weights(variances, self.columns)


def of_text(kernel: str, number: int) -> str:
    """The name of that kernel for one of the texts."""
    return f"{kernel} {number}"


class Kernels:
    """Between any rows and the fixed rows `basis`. Most have a mean variance of about 1."""

    def __init__(
        self, embedding: Embedding, graph: AnchorGraph, basis: Embedded, weights: Weights
    ) -> None:
        self.basis, self.levels, self.variances = basis, embedding.levels, weights.variances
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

    def of_space(self, rows: Embedded) -> Iterator[tuple[str, Floats]]:
        """The kernels in which no column has a weight of its own. Each is a new array."""
        basis = self.basis
        yield "offset", np.ones((len(rows), len(basis)))
        for name, kernel in self.along_graph.items():
            yield name, rows.shares @ kernel
        products = rows.points @ basis.points.T
        lengths = squared_lengths(rows.points)[:, None] + squared_lengths(basis.points)
        yield "gaussian", np.exp(2 * products - lengths)
        yield "linear", products
        yield "sparseness", np.outer(rows.sparseness, basis.sparseness)
        for text, cosines in enumerate(self.cosines):
            yield of_text("topics", text), rows.topics[text] @ basis.topics[text].T
            yield of_text("words", text), np.expm1(cosines(rows.vectors[text])) / np.expm1(1)
        for name, factor in rows.factors.items():
            yield name, np.exp(factor @ basis.factors[name].T.astype(float) - 1)

    def of_columns(self, rows: Embedded) -> Iterator[tuple[str, Floats]]:
        """Two functions of d = Σ weight × the distance in one column: -d, centred, and exp(-d)."""
        indicators = self.levels.indicators(rows.levels)
        distances = indicators @ self.distances
        remoteness = indicators @ self.remoteness
        yield "additive", remoteness[:, None] + self.basis_remoteness - distances
        yield "interactions", np.exp(distances / -recipe.INTERACTION_RANGE)

    def covariance(
        self, rows: Embedded, finish: Callable[[Floats, Embedded], np.ndarray] | None = None
    ) -> np.ndarray:
        """Rows × basis, or what `finish` makes of each block of it and that block's rows."""

        def work(block: slice) -> np.ndarray:
            some = rows[block]
            total = np.zeros((len(some), len(self.basis)))
            for kernels in (self.of_space(some), self.of_columns(some)):
                for name, kernel in kernels:
                    kernel *= self.variances.get(name, 0)
                    total += kernel
            return finish(total, some) if finish else total

        block_rows = max(FULL_SPEED_ROWS, 2 * CACHED_CELLS // max(len(self.basis), 16))
        return np.concatenate(in_blocks("Comparing rows", work, len(rows), block_rows))
