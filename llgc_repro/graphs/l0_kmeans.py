"""The paper's own graph: l0 codes within K-means clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pydantic import Field

from llgc_repro.errors import InputError
from llgc_repro.graphs.l0 import L0Graph
from llgc_repro.settings import Settings

if TYPE_CHECKING:
    from llgc_repro.arrays import Floats, Integers, Matrix


class Clustering(Settings):
    """The K-means of `l0-kmeans`, which the control `kmeans-vote` must share to be a control."""

    clusters: int | None = Field(None, ge=1, description="K; by default, the number of classes")
    starts: int = Field(10, ge=1, le=1000, description="K-means runs, of which the best is kept")
    seed: int = Field(0, ge=0, description="Seed of the k-means++ starts")


class L0KMeansGraph(Clustering, L0Graph):
    """Codes each row over the other rows of its K-means cluster: the paper's LLGC(l0,K)."""

    def for_classes(self, class_count: int) -> Self:
        return self if self.clusters else self.model_copy(update={"clusters": class_count})

    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        import numpy as np

        from llgc_repro.numerics.kmeans import kmeans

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
