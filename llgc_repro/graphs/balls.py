"""All pairs of rows within a radius of each other."""

import numpy as np
from scipy import sparse

from llgc_repro.arrays import Matrix
from llgc_repro.graphs.base import require_edges
from llgc_repro.numerics.blocks import block_size, in_blocks, threads_for
from llgc_repro.numerics.distances import Distances
from llgc_repro.numerics.edges import symmetric
from llgc_repro.numerics.matrices import in_units, safe_unit

PROBED_ROWS = 200


def join_within(features: Matrix, radius: float) -> sparse.csr_array:
    """Weight 1 between rows at most `radius` apart. A graph too large for memory is refused."""
    size, unit = features.shape[0], safe_unit(features)
    features = in_units(features, unit)
    distances, limit = Distances(features, features), min(radius / unit, 1e150) ** 2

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
