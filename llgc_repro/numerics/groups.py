"""Groups of well-joined rows. Sweeps are slowest to remove an error that is level on each."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.compiled import jit

_TIDYING_PASSES = 3


def group_rows(coupling: sparse.csr_array) -> tuple[Integers, Integers]:
    """Each row's group, of about 2√n, and an order that keeps neighbours close in memory.

    The rows of a component too small to hold a seed have the group -1.
    """
    size = coupling.shape[0]
    order = csgraph.reverse_cuthill_mckee(coupling, symmetric_mode=True)
    evenly_spaced = np.linspace(0, size - 1, int(2 * size**0.5)).astype(int)
    seeds = order[np.unique(evenly_spaced)]
    nearest_seeds = csgraph.dijkstra(
        coupling, indices=seeds, unweighted=True, min_only=True, return_predecessors=True
    )[2]
    group_of = np.full(size, -1)
    group_of[seeds] = np.arange(len(seeds))
    group_of = np.where(nearest_seeds < 0, -1, group_of[nearest_seeds.clip(0)])
    for _ in range(_TIDYING_PASSES):
        sizes = np.bincount(group_of + 1)[1:]  # less the rows of no group
        pulls = np.maximum(sizes, 1) ** -0.5  # so that no group takes over
        _join_strongest(coupling.indptr, coupling.indices, coupling.data, group_of, pulls)
    return group_of, order[np.argsort(group_of[order], kind="stable")]


def group_basis(group_of: Integers, root_degrees: Floats) -> sparse.csr_array:
    """Orthonormal columns, each D^½ on one group's rows."""
    rows = np.flatnonzero(group_of >= 0)
    groups = np.unique(group_of[rows], return_inverse=True)[1]
    lengths = np.sqrt(np.bincount(groups, root_degrees[rows] ** 2))
    values = root_degrees[rows] / lengths[groups]
    return sparse.csr_array((values, (rows, groups)), shape=(len(group_of), groups.max() + 1))


@jit
def _join_strongest(
    ends: Integers, columns: Integers, values: Floats, group_of: Integers, pulls: Floats
) -> None:
    """Move each row in turn to the group that it is most strongly joined to."""
    strengths = np.zeros(len(pulls))
    for row in range(len(group_of)):
        if group_of[row] < 0:
            continue
        strongest = 0.0
        for entry in range(ends[row], ends[row + 1]):
            group = group_of[columns[entry]]
            strengths[group] += values[entry] * pulls[group]
            if strengths[group] > strongest:
                strongest, group_of[row] = strengths[group], group
        for entry in range(ends[row], ends[row + 1]):
            strengths[group_of[columns[entry]]] = 0.0
