"""The ε-ball graph: W_ij = 1 where d_ij < ε.

>>> EpsilonGraph(epsilon=2).build(np.array([[0.0], [1.0], [3.0]])).toarray()
array([[0., 1., 0.],
       [1., 0., 0.],
       [0., 0., 0.]])
"""

import numpy as np
from pydantic import Field
from scipy import sparse

from llgc_repro.graphs.base import Graph, require_edges
from llgc_repro.numerics.blocks import block_size, in_blocks, threads_for
from llgc_repro.numerics.distances import Distances
from llgc_repro.numerics.matrices import LARGEST_SQUARED, in_units, safe_unit
from llgc_repro.numerics.neighbours import nearest_among
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.numerics.structure import symmetric
from llgc_repro.support.arrays import TIE, Matrix
from llgc_repro.support.errors import InputError

NEIGHBOURS, SAMPLED_ROWS = 10, 5_000
# The edges of a table ten times as long are counted on so many rows, before any is stored.
PROBED_ROWS = 200


class EpsilonGraph(Graph):
    """Joins two rows if they are less than ε apart."""

    epsilon: float | None = Field(
        None,
        gt=0,
        description="The radius ε; by default, just over the mean distance to the 10th nearest row",
    )

    def build(self, features: Matrix) -> Matrix:
        if self.epsilon:
            radius = self.epsilon * (1 - TIE)  # a distance that ties with ε is not below it
        else:
            sample = features[sample_rows(features.shape[0], SAMPLED_ROWS)]
            _, distances = nearest_among(sample, features, NEIGHBOURS + 1)
            radius = distances[:, -1].mean() * (1 + TIE)
        weights = _join_within(features, radius)
        if not weights.nnz:
            raise InputError(
                f"epsilon: no two rows are less than {self.epsilon:g} apart, so the graph is "
                "empty. Raise it, or leave it out to take the radius from the data."
            )
        return weights


def _join_within(features: Matrix, radius: float) -> sparse.csr_array:
    """Weight 1 between rows at most `radius` apart. A graph too large for memory is refused."""
    size, unit = features.shape[0], safe_unit(features)
    features = in_units(features, unit)
    distances = Distances(features, features)
    limit = min(radius / unit, LARGEST_SQUARED) ** 2

    def join(rows: slice) -> sparse.csr_array:
        near = distances.block(rows) <= limit
        np.fill_diagonal(near[:, rows], False)
        return sparse.csr_array(near, dtype=float)

    if size > 10 * PROBED_ROWS:
        probes = [join(slice(row, row + 1)).nnz for row in range(0, size, size // PROBED_ROWS)]
        require_edges(size * sum(probes) // len(probes), "epsilon")
    with threads_for(features, features):
        joined = in_blocks("Joining rows", join, size, block_size(*features.shape))
    return symmetric(sparse.vstack(joined), "max")
