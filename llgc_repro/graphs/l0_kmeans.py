"""The paper's own graph: l0 codes within K-means clusters, so that no edge joins two clusters.

>>> L0KMeansGraph(clusters=2).build(np.array([[1.0, 0], [2, 0], [9, 0], [8, 0]])).toarray()
array([[0., 1., 0., 0.],
       [1., 0., 0., 0.],
       [0., 0., 0., 1.],
       [0., 0., 1., 0.]])
"""

from typing import Self

import numpy as np

from llgc_repro.graphs.base import Clustering
from llgc_repro.graphs.l0 import L0Graph
from llgc_repro.numerics.kmeans import kmeans
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.errors import InputError


class L0KMeansGraph(Clustering, L0Graph):
    """Codes each row over the other rows of its K-means cluster: the paper's LLGC(l0,K)."""

    def for_classes(self, class_count: int) -> Self:
        return self if self.clusters else self.model_copy(update={"clusters": class_count})

    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        if self.clusters is None:
            raise InputError("clusters: `l0-kmeans` needs it. Give the number of classes.")
        cluster_of = kmeans(features, self.clusters, self.starts, self.seed)
        atoms = np.empty((len(cluster_of), self.steps), np.intp)
        coefficients = np.empty(atoms.shape)
        for cluster in range(cluster_of.max() + 1):
            members = np.flatnonzero(cluster_of == cluster)
            picked, coefficients[members] = super()._codes(features[members])
            atoms[members] = members[picked]
        return atoms, coefficients
