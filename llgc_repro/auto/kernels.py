"""Step 5. The covariance of two rows' classes is a weighted sum of kernels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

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
    """Their weighted sum, between any rows and the fixed rows `basis`."""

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

    def covariance(
        self, rows: Embedded, finish: Callable[[Floats, Embedded], np.ndarray] | None = None
    ) -> np.ndarray:
        """Rows × basis, or what `finish` makes of each block of it and that block's rows."""

        def work(block: slice) -> np.ndarray:
            some = rows[block]
            total = np.zeros((len(some), len(self.basis)))
            pairs = Pairs(some, self)
            for name, variance in self.variances.items():
                if variance:
                    total += variance * pairs.kernel(name)
            return finish(total, some) if finish else total

        block_rows = max(FULL_SPEED_ROWS, 2 * CACHED_CELLS // max(len(self.basis), 16))
        return np.concatenate(in_blocks("Comparing rows", work, len(rows), block_rows))


class Pairs:
    """Each of some rows with each row of the basis of `kernels`."""

    def __init__(self, rows: Embedded, kernels: Kernels) -> None:
        self.rows, self.kernels = rows, kernels

    def kernel(self, name: str) -> Floats:
        """Rows × basis. Most kernels have a mean variance of about 1."""
        rows, kernels, basis = self.rows, self.kernels, self.kernels.basis
        match name.split():
            case ["offset"]:
                return np.ones((len(rows), len(basis)))
            case ["clusters" | "manifold"]:
                return rows.shares @ kernels.along_graph[name]
            case ["linear"]:
                return self._products
            case ["gaussian"]:
                lengths = squared_lengths(rows.points)[:, None] + squared_lengths(basis.points)
                return np.exp(2 * self._products - lengths)
            case ["sparseness"]:
                return np.outer(rows.sparseness, basis.sparseness)
            case ["additive"]:
                remoteness = kernels.remoteness[rows.levels].sum(axis=1)
                return remoteness[:, None] + kernels.basis_remoteness - self._distances
            case ["interactions"]:
                return np.exp(self._distances / -recipe.INTERACTION_RANGE)
            case ["topics", text]:
                return rows.topics[int(text)] @ basis.topics[int(text)].T
            case ["words", text]:
                return np.expm1(kernels.cosines[int(text)](rows.vectors[int(text)])) / np.expm1(1)
            case _:
                return np.exp(rows.factors[name] @ basis.factors[name].T.astype(float) - 1)

    @cached_property
    def _products(self) -> Floats:
        return self.rows.points @ self.kernels.basis.points.T

    @cached_property
    def _distances(self) -> Floats:
        """Σ weight × the distance in one column."""
        return self.kernels.levels.indicators(self.rows.levels) @ self.kernels.distances
