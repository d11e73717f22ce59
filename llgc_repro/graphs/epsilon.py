"""The ε-ball graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from llgc_repro.errors import InputError
from llgc_repro.graphs.base import Graph, require_edges

if TYPE_CHECKING:
    from llgc_repro.arrays import Matrix

NEIGHBOURS = 10
SAMPLED_ROWS = 2_000


class EpsilonGraph(Graph):
    """Joins two rows if they are less than ε apart."""

    epsilon: float | None = Field(
        None,
        gt=0,
        description="The radius ε; by default, just over the mean distance to the 10th nearest row",
    )

    def build(self, features: Matrix) -> Matrix:
        import numpy as np
        from scipy import sparse

        from llgc_repro.graphs.blocks import block_size, in_blocks
        from llgc_repro.graphs.distances import Distances
        from llgc_repro.graphs.edges import symmetric
        from llgc_repro.graphs.neighbours import nearest_among
        from llgc_repro.graphs.rows import in_units, safe_unit
        from llgc_repro.ties import TIE

        size = features.shape[0]
        unit = safe_unit(features)
        features = in_units(features, unit)
        sample = features
        if size > SAMPLED_ROWS:
            sample = features[np.random.default_rng(0).choice(size, SAMPLED_ROWS, replace=False)]
        if self.epsilon:
            radius = self.epsilon / unit * (1 - TIE)  # a distance that ties with ε is not below it
        else:
            radius = nearest_among(sample, features, NEIGHBOURS + 1)[1][:, -1].mean() * (1 + TIE)
        limit = min(radius, 1e150) ** 2
        block = block_size(*features.shape)

        if size > SAMPLED_ROWS:
            sampled = Distances(sample, features)
            counts = in_blocks(
                "Counting edges",
                lambda rows: np.count_nonzero(sampled.block(rows) <= limit),
                SAMPLED_ROWS,
                block,
            )
            require_edges(int(sum(counts)) * size // SAMPLED_ROWS, "epsilon")

        distances = Distances(features, features)

        def join(rows: slice) -> sparse.csr_array:
            near = distances.block(rows) <= limit
            np.fill_diagonal(near[:, rows], False)
            return sparse.csr_array(near, dtype=float)

        weights = symmetric(sparse.vstack(in_blocks("Joining rows", join, size, block)), "max")
        if not weights.nnz:
            raise InputError(
                f"epsilon: no two rows are less than {self.epsilon:g} apart, so the graph is "
                "empty. Raise it, or leave it out to take the radius from the data."
            )
        return weights
